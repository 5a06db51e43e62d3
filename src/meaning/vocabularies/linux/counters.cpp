// The kernel's events that report a quantity: clocks, temperatures and memory. The counters have
// the names and units that Perfetto gives them.

#include <unordered_map>
#include <unordered_set>

#include "base/bytes.hpp"
#include "meaning/vocabularies/all.hpp"
#include "meaning/vocabularies/linux/ftrace_vocabulary.hpp"
#include "meaning/vocabularies/linux/name_pattern.hpp"

namespace tracebraid::meaning {
namespace {

struct CounterRule {
  enum class Owner : std::uint8_t { machine, cpu, process, thread };

  std::string_view events;
  std::string_view name;
  std::string_view value;
  Owner owner = Owner::machine;
  std::string_view owner_id;  // The field. Without one, the owner is what runs.
  double unit = 1;
};
using CounterOwner = CounterRule::Owner;

constexpr CounterRule counter_rules[] = {
    {"clock_set_rate", "{name} Frequency", "state"},
    {"clock_enable clock_disable", "{name} State", "state"},
    {"devfreq_frequency", "devfreq_{dev_name}", "freq"},
    {"gpu_frequency", "gpufreq", "state"},
    {"kgsl_gpu_frequency", "gpufreq", "gpu_freq", CounterOwner::machine, "", 1000},
    {"cpu_frequency_limits", "Cpu {cpu_id} Max Freq Limit", "max_freq|max", CounterOwner::cpu,
     "cpu_id"},
    {"cpu_frequency_limits", "Cpu {cpu_id} Min Freq Limit", "min_freq|min", CounterOwner::cpu,
     "cpu_id"},
    {"dcvsh_freq", "cpufreq_throttle", "freq", CounterOwner::cpu, "cpu"},
    {"sched_cpu_util_cfs", "Cpu {cpu} Util", "cpu_util", CounterOwner::cpu, "cpu"},
    {"sched_cpu_util_cfs", "Cpu {cpu} Cap", "capacity", CounterOwner::cpu, "cpu"},
    {"sched_cpu_util_cfs", "Cpu {cpu} Nr Running", "nr_running", CounterOwner::cpu, "cpu"},

    {"thermal_temperature", "{thermal_zone} Temperature", "temp"},
    {"cdev_update", "{type} Cooling Device", "target"},

    {"oom_score_adj_update", "oom_score_adj", "oom_score_adj", CounterOwner::process, "pid"},
    {"gpu_mem_total", "GPU Memory", "size", CounterOwner::process, "pid"},
    {"dmabuf_rss_stat", "mem.dmabuf_rss", "rss", CounterOwner::process},
    {"dma_heap_stat", "mem.dma_heap", "total_allocated"},
    {"dma_heap_stat", "mem.dma_heap_change", "len", CounterOwner::thread},
    {"ion_stat", "mem.ion", "total_allocated"},
    {"ion_stat", "mem.ion_change", "len", CounterOwner::thread},
};

class KernelCounters final : public FtraceVocabulary {
public:
  explicit KernelCounters(Model& model) : FtraceVocabulary(model) {
    on("rss_stat rss_stat_throttled", &KernelCounters::count_memory);
    on("sched_process_free", &KernelCounters::free_thread, Then::go_on);
  }

  void keep(Keeper& keeper) override { keeper(users_of_spaces_, freed_); }

private:
  struct Reading : Fields {
    const CounterRule* rule;
    NamePattern name{*this, rule->name};
    FieldSlot value = required(rule->value);
    FieldSlot owner_id = rule->owner_id.empty() ? FieldSlot{} : required(rule->owner_id);
  };
  struct Task : Fields {
    FieldSlot tid = required("pid");
  };
  struct Memory : Fields {
    FieldSlot member = required("member");
    FieldSlot size = required("size");
    FieldSlot space = optional("mm_id");
    FieldSlot is_own = optional("curr");
  };

  bool bind_kernel_event(const Fields& fields, std::vector<Handler>& handlers) override {
    for (const CounterRule& rule : counter_rules) {
      if (!matches_any(rule.events, fields.event_name())) {
        continue;
      }
      if (const Reading reading{fields, &rule}; reading.is_complete()) {
        handlers.emplace_back([this, reading](Occurrence& event) { count(event, reading); });
      }
    }
    return bind_terms(fields, handlers);
  }

  void count(Occurrence& event, const Reading& field) {
    const TrackId owner = owner_track(event, field);
    if (const std::optional<double> value = event.real(field.value)) {
      model().count(event, model().counter_track(owner, field.name.of(event)),
                    *value * field.rule->unit);
    }
  }

  TrackId owner_track(Occurrence& event, const Reading& field) {
    Machine& machine = event.machine();
    if (field.rule->owner == CounterOwner::cpu) {
      if (Cpu* cpu = machine.cpu(event.number(field.owner_id))) {
        return machine.cpu_track(*cpu);
      }
    } else if (const std::int32_t tid = event.task_id(field.owner_id); tid != 0) {
      return process_track_of(machine, machine.thread(tid));
    } else if (field.rule->owner != CounterOwner::machine && !field.owner_id) {
      if (Thread* thread = Model::thread_of(event)) {
        return field.rule->owner == CounterOwner::thread ? machine.track_of(*thread)
                                                         : process_track_of(machine, *thread);
      }
    }
    return model().machine_track(event);
  }

  void count_memory(Occurrence& event, const Memory& field) {
    constexpr std::string_view names[] = {"mem.rss.file", "mem.rss.anon", "mem.swap",
                                          "mem.rss.shmem"};
    const std::uint64_t member = event.number(field.member);
    const std::int64_t bytes = event.signed_number(field.size);
    Thread* owner = owner_of_memory(event, field);
    if (owner != nullptr && member < std::size(names) && bytes >= 0) {
      const TrackId track = process_track_of(event.machine(), *owner);
      model().count(event, model().counter_track(track, names[member]), static_cast<double>(bytes));
    }
  }

  /// A thread may change an address space that is not its own, as in reclaim, or no longer, as in
  /// exit. The space is then known only by its id, which a later process may get.
  Thread* owner_of_memory(Occurrence& event, const Memory& field) {
    Thread* thread = Model::thread_of(event);
    if (!field.space) {
      return thread;
    }
    const std::uint64_t space = hash_with(event.machine().id() + 1, event.number(field.space));
    if (event.number(field.is_own) != 0) {
      return users_of_spaces_[space] = thread;
    }
    const auto user = users_of_spaces_.find(space);
    return user != users_of_spaces_.end() && !freed_.contains(user->second) ? user->second
                                                                            : nullptr;
  }

  void free_thread(Occurrence& event, const Task& field) {
    if (!users_of_spaces_.empty()) {
      freed_.insert(&event.machine().thread(event.task_id(field.tid)));
    }
  }

  std::unordered_map<std::uint64_t, Thread*> users_of_spaces_;
  std::unordered_set<const Thread*> freed_;
};

}  // namespace

std::unique_ptr<Vocabulary> kernel_counter_vocabulary(Model& model) {
  return std::make_unique<KernelCounters>(model);
}

}  // namespace tracebraid::meaning
