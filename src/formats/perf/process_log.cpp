#include "formats/perf/process_log.hpp"

#include <algorithm>

#include "formats/perf/file/side_band.hpp"

namespace tracebraid::perf {

std::uint32_t ProcessLog::number_of(MappedFile file) {
  const auto [entry, is_new] = numbers_.try_emplace(file, files.size());
  if (is_new) {
    files.push_back(std::move(file));
  }
  return entry->second;
}

void ProcessLog::add_mmap(const Record& record, FieldReader& fields, Processes::Instant instant) {
  const MmapRecord mmap(record, fields);
  MappedFile file{.path = std::string(mmap.path), .build_id = mmap.build_id};
  const bool is_in_kernel = record.mode() == CpuMode::kernel;
  if (is_in_kernel && mmap.path.starts_with(kernel_path)) {
    // The name goes on with that of a symbol, whose address is in place of the file offset.
    kernel_landmark = {file.path.substr(kernel_path.size()), mmap.file_offset};
    file.kind = MappedFile::Kind::kernel;
    file.path = kernel_path;
  } else if (is_in_kernel) {
    file.kind = MappedFile::Kind::module;
  } else if (mmap.path != "[vdso]" && (mmap.path.starts_with("//") || mmap.path.starts_with('['))) {
    file.kind = MappedFile::Kind::anonymous;
  }
  entries_.push_back(
      {.instant = instant,
       .pid = is_in_kernel ? Processes::kernel : mmap.pid,
       .mapping = {mmap.address, mmap.size, mmap.file_offset, number_of(std::move(file))}});
}

void ProcessLog::add(const Record& record, FieldReader fields, Processes::Instant instant) {
  using Kind = Entry::Kind;
  if (record.mode() == CpuMode::other) {
    return;  // A guest's.
  }
  if (record.type == RecordType::mmap || record.type == RecordType::mmap2) {
    add_mmap(record, fields, instant);
  } else if (record.type == RecordType::comm) {
    const CommRecord comm(fields);
    entries_.push_back({.instant = instant,
                        .kind = record.has(misc::exec) ? Kind::exec : Kind::name,
                        .pid = comm.pid,
                        .tid = comm.tid,
                        .name = names_.intern(comm.name)});
  } else if (record.type == RecordType::fork) {
    // perf lists the processes that it finds as forks with this flag, and then all their mappings.
    const TaskRecord task(fields);
    entries_.push_back({instant, record.has(misc::exec) ? Kind::existing : Kind::fork, task.pid,
                        task.tid, task.parent_pid, task.parent_tid});
  } else if (record.type == RecordType::ksymbol) {
    if (const KsymbolRecord symbol(fields); !symbol.is_removed) {
      const std::uint32_t file = number_of({MappedFile::Kind::function, std::string(symbol.name)});
      entries_.push_back({.instant = instant,
                          .pid = Processes::kernel,
                          .mapping = {symbol.address, symbol.size, 0, file}});
    }
  }
}

Processes ProcessLog::replay() {
  std::ranges::stable_sort(entries_, {}, &Entry::instant);
  Processes processes;
  processes.name(0, 0, 0, "swapper");
  for (const Entry& entry : std::exchange(entries_, {})) {
    switch (entry.kind) {
      case Entry::Kind::map: processes.map(entry.instant, entry.pid, entry.mapping); break;
      case Entry::Kind::exec: processes.exec(entry.instant, entry.pid); [[fallthrough]];
      case Entry::Kind::name:
        processes.name(entry.instant, entry.pid, entry.tid, *entry.name);
        break;
      case Entry::Kind::fork:
        if (entry.pid != entry.parent_pid) {
          processes.fork(entry.instant, entry.parent_pid, entry.pid);
        }
        [[fallthrough]];
      case Entry::Kind::existing:
        processes.clone(entry.instant, entry.parent_tid, entry.pid, entry.tid);
        break;
    }
  }
  processes.finish();
  return processes;
}

}  // namespace tracebraid::perf
