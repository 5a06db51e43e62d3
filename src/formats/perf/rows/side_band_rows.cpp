#include "formats/perf/rows/side_band_rows.hpp"

#include "formats/perf/file/side_band.hpp"

namespace tracebraid::perf {
namespace {

/// A record's second form is the same event.
RecordType first_form(RecordType type) {
  return type == RecordType::mmap2             ? RecordType::mmap
         : type == RecordType::cpu_wide_switch ? RecordType::task_switch
                                               : type;
}

}  // namespace

bool SideBandRows::add(const Record& record, StampedRecord stamped, Processes::Instant instant,
                       std::uint32_t stream, RowTime time) {
  // What perf found when it started was not done by any thread.
  if (stamped.stamp.time == 0) {
    stamped.stamp = {};
  }
  begin("perf:" + name_of(first_form(record.type)), stamped.stamp, instant);
  add_fields(record, stamped.fields);
  if (stamped.fields.is_short()) {
    return false;
  }
  row_.finish(stream, time);
  return true;
}

void SideBandRows::begin(std::string_view name, const Stamp& stamp, Processes::Instant instant) {
  row_.begin(&row_.name(name));
  if (stamp.cpu != Stamp::unknown) {
    row_.context(row_.name("cpu"), FieldType::signed_integer, static_cast<Slot>(stamp.cpu));
  }
  if (stamp.tid != Stamp::unknown) {
    const Processes::Thread* thread = processes_.thread_at(stamp.tid, instant);
    row_.context(row_.name("pid"), FieldType::signed_integer, static_cast<Slot>(stamp.pid));
    row_.context(row_.name("tid"), FieldType::signed_integer, static_cast<Slot>(stamp.tid));
    row_.context(row_.name("comm"), FieldType::text,
                 thread == nullptr ? 0 : row_.batch().store(thread->name));
  }
}

void SideBandRows::add_mmap(const Record& record, FieldReader& in) {
  const MmapRecord mmap(record, in);
  id("pid", mmap.pid);
  id("tid", mmap.tid);
  hex("address", mmap.address);
  hex("size", mmap.size);
  hex("offset", mmap.file_offset);
  text("path", mmap.path);
  if (!mmap.build_id.empty()) {
    text("build_id", mmap.build_id);
  }
}

void SideBandRows::add_switch(const Record& record, FieldReader& in) {
  flag("out", record.has(misc::switch_out));
  flag("preempted", record.has(misc::preempted));
  if (record.type == RecordType::cpu_wide_switch) {
    id("other_pid", in.i32());
    id("other_tid", in.i32());
  }
}

void SideBandRows::add_fields(const Record& record, FieldReader& in) {
  switch (first_form(record.type)) {
    case RecordType::mmap: add_mmap(record, in); break;
    case RecordType::task_switch: add_switch(record, in); break;
    case RecordType::comm: {
      const CommRecord comm(in);
      id("pid", comm.pid);
      id("tid", comm.tid);
      text("comm", comm.name);
      flag("exec", record.has(misc::exec));
      break;
    }
    case RecordType::fork:
    case RecordType::exit: {
      const TaskRecord task(in);
      id("pid", task.pid);
      id("tid", task.tid);
      id("parent_pid", task.parent_pid);
      id("parent_tid", task.parent_tid);
      break;
    }
    case RecordType::aux: {
      const AuxRecord aux(in);
      number("offset", aux.offset);
      number("size", aux.size);
      hex("flags", aux.flags);
      break;
    }
    case RecordType::ksymbol: {
      const KsymbolRecord symbol(in);
      hex("address", symbol.address);
      number("size", symbol.size);
      text("name", symbol.name);
      flag("removed", symbol.is_removed);
      break;
    }
    case RecordType::itrace_start:
    case RecordType::namespaces:
    case RecordType::read:
      id("pid", in.i32());
      id("tid", in.i32());
      break;
    case RecordType::throttle:
    case RecordType::unthrottle:
      in.u64();  // time
      number("id", in.u64());
      break;
    case RecordType::lost_samples: number("count", in.u64()); break;
    case RecordType::cgroup:
      number("id", in.u64());
      text("path", in.text());
      break;
    case RecordType::bpf_event:
      number("type", in.u16());
      in.u16();  // flags
      number("id", in.u32());
      break;
    case RecordType::text_poke: hex("address", in.u64()); break;
    case RecordType::aux_output_hw_id: hex("hardware_id", in.u64()); break;
    default:
      row_.field(row_.name("raw"), FieldType::blob, row_.batch().store(as_text(in.rest())));
      break;
  }
}

}  // namespace tracebraid::perf
