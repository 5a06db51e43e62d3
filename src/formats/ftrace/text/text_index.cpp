#include "formats/ftrace/text/text_index.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "formats/ftrace/cursor.hpp"
#include "formats/ftrace/text/event_text.hpp"
#include "reader/spans.hpp"

namespace tracebraid::ftrace {
namespace {

constexpr std::string_view banner = "# tracer: ";
/// Chunks that are scanned at once, which bounds the memory for their findings.
constexpr std::size_t chunks_per_round = 256;

/// systrace puts the text into a page, between its viewer's scripts.
bool is_systrace_page(std::string_view head) {
  return trim(without_bom(head)).starts_with("<!DOCTYPE html>") &&
         head.find("Android System Trace") != head.npos;
}

void report_overwritten(const Line& line, const InputFile& file, Diagnostics& diagnostics) {
  Cursor in{line.text};
  std::uint64_t kept = 0;
  std::uint64_t written = 0;
  if (in.take("# entries-in-buffer/entries-written: ") && in.take_decimal(kept) && in.take("/") &&
      in.take_decimal(written) && written > kept) {
    diagnostics.report({.severity = Severity::note,
                        .code = "ftrace.overwritten",
                        .file = file.name(),
                        .cause = fmt::format("the kernel had overwritten its {} oldest events, so "
                                             "some CPUs may begin later than others",
                                             written - kept),
                        .advice = "To keep more, raise buffer_size_kb"});
  }
}

/// Reads what comes before the first event, and returns the bytes from there on.
ByteRange read_preamble(TextIndex& index, Diagnostics& diagnostics) {
  const InputFile& file = index.file;
  const bool is_page = is_systrace_page(file.head());
  LineReader lines(file, {0, file.size()}, InputFile::head_size);
  ByteRange events{file.size(), file.size()};
  Line line;
  while (events.size() == 0 && lines.next(line)) {
    if (line.text.starts_with(banner)) {
      index.tracer = trim(line.text.substr(banner.size()));
    } else if (is_page && index.tracer.empty()) {
      continue;
    } else if (has_head(line.text) || read_lost_events(line.text)) {
      events.begin = line.offset;
    } else {
      report_overwritten(line, file, diagnostics);
    }
  }
  for (LineReader rest(file, events); is_page && rest.next(line);) {
    if (trim(line.text).starts_with("</script>")) {
      return {events.begin, line.offset};
    }
  }
  return events;
}

/// What one chunk holds.
class ChunkScan {
public:
  void run(const InputFile& file, ByteRange bytes) {
    LineReader lines(file, bytes);
    LineHead head;
    for (Line line; lines.next(line);) {
      if (head.read(line.text)) [[likely]] {
        note_line(head);
      } else if (const std::optional<LostEvents> lost = read_lost_events(line.text)) {
        note_stream(lost->instance, lost->cpu);
      }
    }
  }

  Spans spans;
  std::set<std::pair<std::string, std::uint32_t>> streams;
  SavedTasks tasks;
  std::vector<SyncMarker> markers;
  RunningTasks before_first_switch;
  RunningTasks after_last_switch;
  std::uint32_t step = 0;
  bool has_counts = false;

private:
  void note_line(const LineHead& head) {
    if (head.task) {
      note_task(*head.task, head.pid);
    }
    if (head.kind == LineHead::Kind::graph_switch) {
      note_task(*head.next_task, {});
      before_first_switch.emplace(head.cpu, head.task->tid);
      after_last_switch[head.cpu] = head.next_task->tid;
      return;
    }
    note_stream(head.instance, head.cpu);
    if (!head.time) {
      spans.add(no_clock, {});
      return;
    }
    const Reading reading{head.time->reading};
    spans.add(0, reading);
    step = std::max(step, head.time->step);
    has_counts = has_counts || head.time->step == 0;
    if (const std::optional<Reading> end = leaf_end(head)) {
      spans.add(0, *end);
    } else if (const std::string_view marker = marker_of(head);
               marker.starts_with(SyncMarker::prefix)) {
      markers.push_back({{0, reading}, std::string(marker)});
    }
  }

  void note_stream(std::string_view instance, std::uint32_t cpu) {
    if (!instance.empty() || std::exchange(recent_cpus_[cpu % 256], cpu + 1) != cpu + 1) {
      streams.emplace(instance, cpu);
    }
  }

  void note_task(const Task& task, const std::optional<std::uint32_t>& pid) {
    if (std::exchange(recent_tasks_[task.tid % 256], task.tid) != task.tid) {
      tasks.try_emplace(task.tid, SavedTask{std::string(task.name), pid.value_or(0)});
    }
  }

  std::array<std::uint32_t, 256> recent_cpus_{};
  std::array<std::uint32_t, 256> recent_tasks_{};
};

void take_findings(ChunkScan& scan, ByteRange bytes, RunningTasks& running, TextIndex& index) {
  for (const auto& [cpu, tid] : scan.before_first_switch) {
    // A CPU's first switch tells who ran until then.
    if (running.emplace(cpu, tid).second) {
      for (TextChunk& earlier : index.chunks) {
        earlier.running.emplace(cpu, tid);
      }
    }
  }
  index.chunks.push_back({bytes, scan.spans.take(), running});
  for (const auto& [cpu, tid] : scan.after_last_switch) {
    running[cpu] = tid;
  }
  for (const auto& stream : scan.streams) {
    index.streams.emplace(stream, 0);
  }
  index.tasks.merge(scan.tasks);
  std::ranges::move(scan.markers, std::back_inserter(index.markers));
  index.step = std::max(index.step, scan.step);
  index.has_counts = index.has_counts || scan.has_counts;
}

}  // namespace

Confidence score_text(std::string_view head) {
  if (!looks_like_text(head.substr(0, head.find(banner)))) {
    return Confidence::none;
  }
  if (is_systrace_page(head)) {
    return Confidence::signature;
  }
  std::size_t events = 0;
  std::size_t others = 0;
  for (const std::string_view line : lines_of(head)) {
    if (line.starts_with(banner)) {
      return Confidence::signature;
    }
    const bool is_event = has_head(line) || line.starts_with("cpus=");
    events += is_event ? 1 : 0;
    others += is_event || is_remark(line) || trim(line).starts_with("=>") ? 0 : 1;
  }
  if (events == 0) {
    return Confidence::none;
  }
  return events >= others ? Confidence::likely : Confidence::guess;
}

std::optional<TextIndex> scan_text(const InputFile& file, Workers& workers,
                                   Diagnostics& diagnostics) {
  TextIndex index{.file = file};
  const ByteRange events = read_preamble(index, diagnostics);
  if (events.size() == 0 && index.tracer.empty()) {
    return std::nullopt;
  }
  const std::vector<ByteRange> ranges =
      split_at_lines(file, events, [](std::string_view line) { return has_head(line); });
  RunningTasks running;
  for (std::size_t first = 0; first < ranges.size(); first += chunks_per_round) {
    std::vector<ChunkScan> scans(std::min(chunks_per_round, ranges.size() - first));
    workers.for_each(scans.size(), [&](std::size_t number, unsigned /*lane*/) {
      scans[number].run(file, ranges[first + number]);
    });
    for (std::size_t number = 0; number < scans.size(); ++number) {
      take_findings(scans[number], ranges[first + number], running, index);
    }
  }
  if (index.streams.empty()) {
    index.streams[{}] = 0;
  }
  for (std::uint32_t count = 0; auto& [stream, number] : index.streams) {
    number = count++;
  }
  return index;
}

}  // namespace tracebraid::ftrace
