#include "formats/perfetto/read/packets/ftrace_layouts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/perfetto/read/packets/ftrace_names.hpp"
#include "formats/perfetto/read/packets/proto_reader.hpp"

namespace tracebraid::perfetto::reader {
namespace {

struct SharedFields {
  std::string_view events;
  std::string_view fields;  // Numbered from 1, each as NAME:MEANING.
};

constexpr SharedFields shared_fields[] = {
    {"print", "ip:x buf:s"},
    {"zero", "flag:i name:s pid:i value:i"},
    {"dpu_tracing_mark_write", "pid:i trace_name:s trace_begin:u name:s type:u value:i"},
    {"tracing_mark_write samsung_tracing_mark_write",
     "pid:i trace_name:s trace_begin:u trace_type:u value:i"},
    {"sde_tracing_mark_write", "pid:i trace_name:s trace_type:u value:i trace_begin:u"},
    {"g2d_tracing_mark_write", "pid:i :- :- name:s type:u value:i"},
    {"mali_tracing_mark_write", "name:s pid:i type:u value:i"},
    {"lwis_tracing_mark_write", "lwis_name:s type:u pid:i func_name:s value:i"},

    {"sched_switch",
     "prev_comm:s prev_pid:i prev_prio:i prev_state:i next_comm:s next_pid:i next_prio:i"},
    {"sched_wakeup sched_waking sched_wakeup_new", "comm:s pid:i prio:i success:i target_cpu:i"},
    {"sched_blocked_reason", "pid:i caller:k io_wait:u"},
    {"sched_cpu_hotplug", "affected_cpu:i error:i status:i"},
    {"sched_pi_setprio", "comm:s newprio:i oldprio:i pid:i"},
    {"sched_process_exec", "filename:s pid:i old_pid:i"},
    {"sched_process_exit", "comm:s pid:i tgid:i prio:i"},
    {"sched_process_fork", "parent_comm:s parent_pid:i child_comm:s child_pid:i"},
    {"sched_process_free sched_process_wait sched_process_hang", "comm:s pid:i prio:i"},
    {"sched_cpu_util_cfs",
     "active:i capacity:u capacity_orig:u cpu:u cpu_importance:u cpu_util:u exit_lat:u "
     "group_capacity:u grp_overutilized:u idle_cpu:u nr_running:u spare_cap:i task_fits:u "
     "wake_group_util:u wake_util:u"},
    {"task_newtask", "pid:i comm:s clone_flags:x oom_score_adj:i"},
    {"task_rename", "pid:i oldcomm:s newcomm:s oom_score_adj:i"},
    {"sys_enter", "id:i args:l"},
    {"sys_exit", "id:i ret:i"},
    {"signal_deliver", "code:i sa_flags:x sig:i"},
    {"signal_generate", "code:i comm:s group:i pid:i result:i sig:i"},
    {"cgroup_attach_task cgroup_transfer_tasks",
     "dst_root:i dst_id:i pid:i comm:s cname:s dst_level:i dst_path:s"},
    {"cgroup_mkdir cgroup_rmdir cgroup_release cgroup_rename", "root:i id:i cname:s"},

    {"irq_handler_entry", "irq:i name:s handler:x"},
    {"irq_handler_exit", "irq:i ret:i"},
    {"softirq_entry softirq_exit softirq_raise", "vec:u"},
    {"ipi_entry ipi_exit", "reason:s"},
    {"ipi_raise", "target_cpus:u reason:s"},
    {"local_timer_entry local_timer_exit", "vector:i"},
    {"hrtimer_expire_entry hrtimer_expire_exit", "hrtimer:x now:i function:k"},
    {"workqueue_activate_work workqueue_execute_start workqueue_execute_end", "work:x function:k"},
    {"workqueue_queue_work", "work:x function:k workqueue:x req_cpu:i cpu:i"},

    {"cpu_frequency cpu_idle", "state:u cpu_id:u"},
    {"cpu_frequency_limits", "min_freq:u max_freq:u cpu_id:u"},
    {"gpu_frequency", "gpu_id:u state:u"},
    {"clock_enable clock_disable clock_set_rate", "name:s state:u cpu_id:u"},
    {"clk_enable clk_disable clk_set_rate", "name:s rate:u"},
    {"suspend_resume", "action:s val:i start:u"},
    {"suspend_resume_minimal", "start:u"},
    {"device_pm_callback_start", "device:s driver:s parent:s pm_ops:s event:i"},
    {"device_pm_callback_end", "device:s driver:s error:i"},
    {"wakeup_source_activate wakeup_source_deactivate", "name:s state:u"},
    {"devfreq_frequency", "dev_name:s freq:u prev_freq:u busy_time:u total_time:u"},
    {"kgsl_gpu_frequency", "gpu_freq:u gpu_id:u"},
    {"dcvsh_freq", "cpu:u freq:u"},
    {"thermal_temperature", "id:i temp:i temp_prev:i thermal_zone:s"},
    {"cdev_update", "target:u type:s"},

    {"rss_stat", "member:i size:i curr:u mm_id:u"},
    {"rss_stat_throttled", "curr:u member:i mm_id:u size:i"},
    {"dmabuf_rss_stat", "rss:u rss_delta:i i_ino:u"},
    {"dma_heap_stat", "inode:u len:i total_allocated:u"},
    {"ion_stat", "buffer_id:u len:i total_allocated:u"},
    {"gpu_mem_total", "gpu_id:u pid:u size:u"},
    {"mark_victim", "pid:i"},
    {"oom_score_adj_update", "comm:s oom_score_adj:i pid:i"},
    {"mm_vmscan_direct_reclaim_begin", "order:i may_writepage:i gfp_flags:x"},
    {"mm_vmscan_direct_reclaim_end", "nr_reclaimed:u"},
    {"mm_vmscan_kswapd_wake mm_vmscan_kswapd_sleep", "nid:i order:i zid:i"},

    {"binder_transaction", "debug_id:i target_node:i to_proc:i to_thread:i reply:i code:u flags:u"},
    {"binder_transaction_received", "debug_id:i"},
    {"binder_transaction_alloc_buf", "data_size:u debug_id:i offsets_size:u extra_buffers_size:u"},
    {"binder_set_priority", "proc:i thread:i old_prio:u new_prio:u desired_prio:u"},
    {"binder_command binder_return", "cmd:u"},
    {"binder_lock binder_locked binder_unlock", "tag:s"},
    {"dma_fence_init dma_fence_emit dma_fence_signaled dma_fence_wait_start dma_fence_wait_end",
     "context:u driver:s seqno:u timeline:s"},
    {"drm_vblank_event", "crtc:i high_prec:u seq:u time:i"},
    {"drm_vblank_event_delivered", "crtc:i file:x seq:u"},
    {"scm_call_start", "arginfo:u x0:x x5:x"},
    {"i2c_read i2c_write", "adapter_nr:i msg_nr:u addr:u flags:u len:u"},
    {"i2c_result", "adapter_nr:i nr_msgs:u ret:i"},

    {"block_rq_issue block_rq_insert", "dev:u sector:u nr_sector:u bytes:u rwbs:s comm:s cmd:s"},
    {"block_rq_complete block_rq_requeue block_rq_abort",
     "dev:u sector:u nr_sector:u errors:i rwbs:s cmd:s"},
    {"block_bio_queue block_bio_backmerge block_bio_frontmerge block_bio_bounce block_getrq "
     "block_sleeprq",
     "dev:u sector:u nr_sector:u rwbs:s comm:s"},
    {"block_bio_complete", "dev:u sector:u nr_sector:u error:i rwbs:s"},
    {"block_bio_remap", "dev:u sector:u nr_sector:u old_dev:u old_sector:u rwbs:s"},
    {"block_dirty_buffer block_touch_buffer", "dev:u sector:u size:u"},
    {"block_split", "dev:u sector:u new_sector:u rwbs:s comm:s"},
    {"block_io_start block_io_done",
     "dev:u sector:u nr_sector:u bytes:u ioprio:u rwbs:s comm:s cmd:s"},
    {"block_plug", "comm:s"},
    {"block_unplug", "nr_rq:i comm:s"},
    {"netif_receive_skb", "len:u name:s skbaddr:x"},
};

std::vector<FtraceField> parse_layout_fields(std::string_view text) {
  std::vector<FtraceField> fields(1);
  for (const std::string_view field : split(text, ' ')) {
    fields.push_back({std::string(field.substr(0, field.size() - 2)),
                      static_cast<FtraceField::Meaning>(field.back())});
  }
  return fields;
}

std::vector<FtraceLayout> make_known_layouts() {
  std::vector<FtraceLayout> layouts;
  for (const FtraceNames& run : ftrace_names) {
    layouts.resize(run.first);
    for (const std::string_view name : split(run.names, ' ')) {
      layouts.push_back({std::string(name)});
    }
  }
  for (const SharedFields& shared : shared_fields) {
    for (const std::string_view name : split(shared.events, ' ')) {
      std::ranges::find(layouts, name, &FtraceLayout::name)->fields =
          parse_layout_fields(shared.fields);
    }
  }
  return layouts;
}

}  // namespace

const FtraceLayout* known_ftrace_layout(std::uint32_t kind) {
  static const std::vector<FtraceLayout> layouts = make_known_layouts();
  return kind < layouts.size() && !layouts[kind].name.empty() ? &layouts[kind] : nullptr;
}

FtraceLayout described_ftrace_layout(std::string_view descriptor) {
  constexpr Tag name = bytes_tag(1);
  constexpr Tag field = bytes_tag(2);
  constexpr Tag field_number = varint_tag(3);
  constexpr Tag field_type = varint_tag(5);
  constexpr std::uint64_t int64 = 3;
  constexpr std::uint64_t int32 = 5;
  constexpr std::uint64_t string = 9;
  constexpr std::uint64_t most_fields = 256;
  using Meaning = FtraceField::Meaning;

  FtraceLayout layout{std::string(bytes_in(descriptor, name))};
  for (ProtoReader in(descriptor); in.next();) {
    const std::uint64_t number = in.tag() == field ? value_in(in.bytes(), field_number) : 0;
    if (number == 0 || number > most_fields) {
      continue;
    }
    const std::uint64_t type = value_in(in.bytes(), field_type);
    const Meaning integer =
        type == int64 || type == int32 ? Meaning::signed_integer : Meaning::unsigned_integer;
    layout.fields.resize(std::max(layout.fields.size(), number + 1));
    layout.fields[number] = {std::string(bytes_in(in.bytes(), name)),
                             type == string ? Meaning::text : integer};
  }
  return layout;
}

}  // namespace tracebraid::perfetto::reader
