#include "formats/ftrace/text/text_rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/ftrace/losses.hpp"
#include "formats/ftrace/text/event_text.hpp"

namespace tracebraid::ftrace {
namespace {

class TextRows {
public:
  TextRows(const TextIndex& index, const TextChunk& chunk, RowBuilder& row,
           Diagnostics& diagnostics)
      : index_(index), row_(row), diagnostics_(diagnostics), running_(chunk.running) {
    if (!chunk.spans.empty()) {
      time_ = {chunk.spans[0].clock, chunk.spans[0].first};
    }
  }

  void read(ByteRange bytes) {
    LineReader lines(index_.file, bytes);
    LineHead head;
    for (Line line; lines.next(line);) {
      if (!head.read(line.text) || line.flaw == Line::Flaw::too_long) [[unlikely]] {
        read_other_line(line);
        continue;
      }
      mark_unread();
      if (head.kind == LineHead::Kind::graph_switch) {
        running_[head.cpu] = head.next_task->tid;
      } else if (!is_decoration(head)) {
        add_event(head, line);
      }
    }
    mark_unread();
    // What comes next is not known, so these end in their own tick.
    for (const auto& [stream, leaf] : leaves_) {
      const std::uint64_t end = ticks(rows()[leaf].reading);
      end_leaf(leaf, Reading{end - end % std::max(index_.step, 1U)});
    }
  }

private:
  Buffer<Row>& rows() { return row_.batch().rows; }

  std::uint32_t stream_of(std::string_view instance, std::uint32_t cpu) {
    if (instance.empty() && cpu < top_streams_.size() && top_streams_[cpu]) [[likely]] {
      return *top_streams_[cpu];
    }
    const auto found = index_.streams.find({std::string(instance), cpu});
    const std::uint32_t stream = found == index_.streams.end() ? 0 : found->second;
    if (instance.empty()) {
      top_streams_.resize(std::max<std::size_t>(top_streams_.size(), cpu + 1));
      top_streams_[cpu] = stream;
    }
    return stream;
  }

  void add_event(LineHead& head, const Line& line) {
    stream_ = stream_of(head.instance, head.cpu);
    time_.clock = head.time ? 0 : no_clock;
    time_.reading = Reading{head.time ? head.time->reading : 0};
    if (const auto task = head.task ? running_.end() : running_.find(head.cpu);
        task != running_.end()) {
      head.task = Task{.tid = task->second};
    }
    if (!leaves_.empty() && head.time) {
      if (const auto leaf = leaves_.extract(stream_)) {
        end_leaf(leaf.mapped(), time_.reading);
      }
    }
    text_.read(head);
    row_.finish(stream_, time_);
    if (line.flaw == Line::Flaw::unended) [[unlikely]] {
      judge_last_line(line);
    } else if (const std::optional<Reading> end = leaf_end(head)) {
      leaves_[stream_] = rows().size();
      text_.read_leaf_end(head);
      row_.finish(stream_, {0, *end});
    }
  }

  /// Times are rounded and durations are not, so a call may seem to outlast the next line.
  void end_leaf(std::size_t leaf, Reading latest) {
    Reading& end = rows()[leaf].reading;
    end = std::max(rows()[leaf - 1].reading, std::min(end, latest));
  }

  /// The kernel ends every line, but an editor may not. So the line counts as cut if its fields are
  /// not those of an earlier event of its name.
  void judge_last_line(const Line& line) {
    const EventClass& type = *rows().back().type;
    const std::span<const Row> earlier(rows().begin(), rows().size() - 1);
    const auto is_namesake = [&](const Row& row) { return row.type->name == type.name; };
    const auto is_alike = [&](const Row& row) { return row.type == &type; };
    if (std::ranges::any_of(earlier, is_namesake) && std::ranges::none_of(earlier, is_alike)) {
      rows().truncate(earlier.size());
      skip(line);
      return;
    }
    diagnostics_.report({.code = "ftrace.unended_line",
                         .file = index_.file.name(),
                         .offset = line.offset,
                         .cause = "the last line has no end, so its last field may be cut short",
                         .advice = "The event is kept"});
  }

  void read_other_line(const Line& line) {
    const bool is_whole = line.flaw == Line::Flaw::none;
    if (const std::optional<LostEvents> lost = read_lost_events(line.text)) {
      mark_unread();
      text_.close();
      mark_overrun(row_.batch(), stream_of(lost->instance, lost->cpu), time_, lost->count,
                   {.file = index_.file.name(), .offset = line.offset}, diagnostics_);
    } else if (!is_remark(line.text) && !(is_whole && text_.extend(line.text))) {
      skip(line);
    }
  }

  /// Neighbouring lines make one problem and one gap.
  void skip(const Line& line) {
    text_.close();
    if (!unread_) {
      unread_ = {.code = "ftrace.unread_line",
                 .file = index_.file.name(),
                 .offset = line.offset,
                 .cause = "this line is no event",
                 .advice = "Reading resumes at the next event"};
    }
    unread_->lost_bytes += line.size;
    if (line.flaw != Line::Flaw::none || !looks_like_text(line.text)) {
      unread_->severity = Severity::damage;
    }
    if (line.flaw == Line::Flaw::too_long) {
      unread_->cause = fmt::format("a line here has more than {} bytes", longest_line);
    } else if (line.flaw == Line::Flaw::unended && unread_->offset == line.offset) {
      unread_->code = "ftrace.truncated";
      unread_->cause = "the file ends inside a line";
      unread_->advice = "All whole lines were read";
    }
  }

  void mark_unread() {
    if (unread_) [[unlikely]] {
      add_gap(row_.batch(), stream_, time_.clock, time_.reading,
              {.reason = "unreadable line", .lost_bytes = unread_->lost_bytes});
      diagnostics_.report(*std::exchange(unread_, {}));
    }
  }

  const TextIndex& index_;
  RowBuilder& row_;
  Diagnostics& diagnostics_;
  EventText text_{row_};
  RunningTasks running_;
  std::vector<std::optional<std::uint32_t>> top_streams_;  // By CPU.
  std::map<std::uint32_t, std::size_t> leaves_;  // By stream: its last row, if that ends a leaf.
  std::optional<Problem> unread_;
  // Of the last event, where a gap goes.
  RowTime time_;
  std::uint32_t stream_ = 0;
};

}  // namespace

void add_text_rows(const TextIndex& index, const TextChunk& chunk, RowBuilder& row,
                   Diagnostics& diagnostics) {
  TextRows(index, chunk, row, diagnostics).read(chunk.bytes);
}

}  // namespace tracebraid::ftrace
