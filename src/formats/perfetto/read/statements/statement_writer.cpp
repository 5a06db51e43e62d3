#include "formats/perfetto/read/statements/statement_writer.hpp"

namespace tracebraid::perfetto::reader {

StatementWriter::Adder StatementWriter::adder_of(std::uint32_t kind) {
  switch (kind) {
    case payload::process_tree: return &StatementWriter::add_process_tree;
    case payload::system_stats: return &StatementWriter::add_system_stats;
    case payload::process_stats: return &StatementWriter::add_process_stats;
    case payload::battery: return &StatementWriter::add_battery;
    case payload::power_rails: return &StatementWriter::add_power_rails;
    case payload::process_descriptor: return &StatementWriter::add_process_descriptor;
    case payload::thread_descriptor: return &StatementWriter::add_thread_descriptor;
    case payload::trigger: return &StatementWriter::add_trigger;
    case payload::gpu_counters: return &StatementWriter::add_gpu_counters;
    case payload::gpu_stage: return &StatementWriter::add_gpu_stage;
    case payload::streaming_profile: return &StatementWriter::add_streaming_profile;
    case payload::perf_sample: return &StatementWriter::add_perf_sample;
    case payload::display_state: return &StatementWriter::add_display_state;
    case payload::gpu_memory: return &StatementWriter::add_gpu_memory;
    case payload::frame_timeline: return &StatementWriter::add_frame;
    case payload::energy: return &StatementWriter::add_energy;
    case payload::residency: return &StatementWriter::add_residency;
    case payload::kernel_wakelocks: return &StatementWriter::add_kernel_wakelocks;
    case payload::app_wakelocks: return &StatementWriter::add_app_wakelocks;
    case payload::generic_cpu_frequency: return &StatementWriter::add_cpu_frequency;
    case payload::cpu_per_uid: return &StatementWriter::add_cpu_per_uid;
    case payload::generic_rename: return &StatementWriter::add_generic_rename;
    case payload::generic_process_tree: return &StatementWriter::add_generic_process_tree;
    case payload::generic_gpu_frequency: return &StatementWriter::add_gpu_frequency;
    default: return nullptr;
  }
}

bool StatementWriter::concerns(const Envelope& envelope) {
  return adder_of(envelope.kind) != nullptr ||
         (envelope.has_defaults &&
          !bytes_in(bytes_in(envelope.bytes, tag::packet::defaults), tag::defaults::perf_sample)
               .empty());
}

void StatementWriter::add_all() {
  if (packet_.envelope->has_defaults) {
    take_sampling_defaults();
  }
  if (const Adder adder = adder_of(packet_.envelope->kind);
      adder != nullptr && !packet_.lacks_state) {
    (this->*adder)();
  }
}

void StatementWriter::add_counter(std::string_view name, double value,
                                  const statement::Owner& owner) {
  if (!name.empty() && packet_.stamp.clock != no_clock) {
    add(packet_.stamp, statement::Counter{owner, name, value});
  }
}

void StatementWriter::add_trigger() {
  add(packet_.stamp,
      statement::Slice{.track = "Trace Triggers", .name = bytes_in(payload_, bytes_tag(1))});
}

}  // namespace tracebraid::perfetto::reader
