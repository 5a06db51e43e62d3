#include "formats/log/log_source.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "formats/log/piece_reader.hpp"
#include "model/gap.hpp"
#include "reader/whole_chunk_decoder.hpp"

namespace tracebraid::log {
namespace {

struct EntryNames {
  std::string event = "log";
  std::string pid = "pid";
  std::string tid = "tid";
  std::string level = "level";
  std::string tag = "tag";
  std::string message = "message";
};

/// All that the decoders of a log share.
struct ScannedLog {
  LogFile log;
  LogIndex index;
  EntryNames names;
  mutable ClassRegistry classes;
  mutable NamePool name_pool;
};

/// Turns one range into rows.
class RangeDecoder {
public:
  RangeDecoder(const ScannedLog& scanned, const Chunk& chunk, Batch& batch,
               Diagnostics& diagnostics)
      : log_(scanned.log),
        index_(scanned.index),
        names_(scanned.names),
        range_(index_.ranges[chunk.id]),
        rows_(scanned.classes, scanned.name_pool, batch),
        batch_(batch),
        diagnostics_(diagnostics) {
    if (!chunk.spans.empty()) {
      latest_ = {chunk.spans[0].clock, chunk.spans[0].first};
    }
  }

  void run() {
    PieceReader pieces(log_.file, range_, log_.grammar);
    while (Piece* piece = pieces.next()) {
      if (piece->kind == Piece::Kind::entry) [[likely]] {
        add_entry(*piece);
      } else {
        take_other(*piece);
      }
      if (piece->is_clipped) [[unlikely]] {
        report(*piece, {.code = "log.long_line",
                        .cause = fmt::format("a line is cut to {} MiB", longest_line >> 20U)});
      }
    }
    if (untimed_.count != 0) {
      untimed_.cause =
          fmt::format("{} with no time, and no entry before, {} left out",
                      counted(untimed_.count, "line"), untimed_.count == 1 ? "is" : "are");
      untimed_.count = 1;
      diagnostics_.report(untimed_);
    }
  }

private:
  void add_entry(Piece& piece) {
    Entry& entry = piece.entry;
    const Timescale& scale = index_.timescales[static_cast<std::size_t>(entry.stamp.form)];
    if (scale.first_clock == no_clock) [[unlikely]] {
      report(piece, {.code = "log.other_time",
                     .cause = "a line has its time in another form than the others, and is taken "
                              "as part of the entry before it"});
      continue_entry(piece);
      return;
    }
    const auto after = std::ranges::upper_bound(scale.turns.begin() + 1, scale.turns.end(),
                                                piece.position, {}, &Timekeeper::Turn::position);
    latest_ = {scale.first_clock + after[-1].epoch,
               Reading{ticks(scale.reading(entry.stamp.nanoseconds)) +
                       static_cast<std::uint64_t>(after[-1].shift)}};

    const std::size_t event = log_.extract(entry);
    rows_.begin(event == log_.plain_event() ? &names_.event
                                            : &log_.settings.extractions[event].event);
    if (entry.pid) {
      rows_.context(names_.pid, FieldType::signed_integer, *entry.pid);
    }
    if (entry.tid) {
      rows_.context(names_.tid, FieldType::signed_integer, *entry.tid);
    }
    rows_.text(names_.level, entry.level);
    rows_.text(names_.tag, entry.tag);
    rows_.text(names_.message, entry.message);
    message_ = batch_.slots.size() + (entry.pid ? 1 : 0) + (entry.tid ? 1 : 0) + 2;
    for (const Value& value : entry.values) {
      index_.fields[event].write(value, rows_);
    }
    rows_.finish(0, latest_);
  }

  void take_other(const Piece& piece) {
    switch (piece.kind) {
      case Piece::Kind::entry:
      case Piece::Kind::text: continue_entry(piece); break;
      case Piece::Kind::banner: message_.reset(); break;
      case Piece::Kind::dropped:
        report(piece, {.code = "log.dropped_messages",
                       .cause = "the logger dropped " + counted(piece.count, "message"),
                       .advice = "Give it a larger buffer, or log less"});
        mark({.reason = "dropped by the logger", .lost_events = piece.count});
        break;
      case Piece::Kind::noise:
        report(piece, {.code = "log.noise",
                       .lost_bytes = piece.text.size(),
                       .cause = "bytes that are no text are left out"});
        break;
      case Piece::Kind::bad_row:
      case Piece::Kind::cut_row: skip_row(piece); break;
    }
  }

  void skip_row(const Piece& piece) {
    const std::string_view time = piece.entry.message;
    if (piece.kind == Piece::Kind::cut_row) {
      report(piece, {.severity = Severity::damage,
                     .code = "log.truncated",
                     .lost_bytes = piece.text.size(),
                     .cause = "the file ends inside a row",
                     .advice = "All whole rows are kept"});
    } else {
      report(piece,
             {.code = "log.bad_row",
              .lost_bytes = piece.text.size(),
              .cause = time.empty() ? "a row has no time, or is not like the others"
                                    : fmt::format("\"{:.80}\" cannot be read as a time", time),
              .advice = time.empty() ? "" : std::string(TimeReader::advice(time))});
    }
    mark({.reason = "unreadable row", .lost_bytes = piece.text.size()});
  }

  void continue_entry(const Piece& piece) {
    if (!message_) {
      untimed_.offset = untimed_.offset.value_or(piece.position);
      untimed_.lost_bytes += piece.text.size();
      ++untimed_.count;
      return;
    }
    Slot& slot = batch_.slots[*message_];
    std::size_t start = start_of(slot);
    if (start + count_of(slot) != batch_.bytes.size()) {
      const std::string text(batch_.bytes.data() + start, count_of(slot));
      start = start_of(batch_.store(text));
    }
    batch_.bytes << (count_of(slot) == 0 ? "" : "\n") << piece.text;
    slot = pack(start, batch_.bytes.size() - start);
  }

  /// What follows a gap does not continue the entry before it.
  void mark(const Gap& gap) {
    message_.reset();
    add_gap(batch_, 0, latest_.clock, latest_.reading, gap);
  }

  void report(const Piece& piece, Problem problem) {
    problem.file = log_.file.name();
    problem.offset = piece.position;
    diagnostics_.report(std::move(problem));
  }

  const LogFile& log_;
  const LogIndex& index_;
  const EntryNames& names_;
  ByteRange range_;
  RowBuilder rows_;
  Batch& batch_;
  Diagnostics& diagnostics_;
  RowTime latest_;
  std::optional<std::size_t> message_;  // The slot that a line without a time would add to.
  Problem untimed_{.severity = Severity::note,
                   .code = "log.untimed_lines",
                   .file = log_.file.name(),
                   .count = 0};
};

class LogSource final : public Source {
public:
  LogSource(LogFile log, Workers& workers, Diagnostics& diagnostics) : scanned_{std::move(log)} {
    scanned_.index = scan_log(scanned_.log, workers, diagnostics);
    description.format = "log";
    description.version = scanned_.log.grammar.name;
    description.traces = {{std::string(scanned_.log.file.base_name())}};
    description.streams = {{"lines"}};
    description.clocks = scanned_.index.clocks;
    description.main_clock = scanned_.index.main_clock;
  }

  [[nodiscard]] std::vector<Chunk> chunks(const Demand& /*demand*/) const override {
    return scanned_.index.chunks;
  }

  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& /*demand*/,
                                              Diagnostics& diagnostics) const override {
    return std::make_unique<WholeChunkDecoder>([this, chunk, &diagnostics](Batch& batch) {
      RangeDecoder(scanned_, chunk, batch, diagnostics).run();
    });
  }

  void dump(const TextSink& out, Diagnostics& /*diagnostics*/) const override {
    static constexpr std::array<std::string_view, 7> kinds{"entry", "text",    "banner", "dropped",
                                                           "noise", "bad row", "cut row"};
    const LogFile& log = scanned_.log;
    out(fmt::format("{}: {}\n", printable(log.file.name()), log.grammar.name));
    for (const ByteRange range : scanned_.index.ranges) {
      PieceReader pieces(log.file, range, log.grammar);
      while (const Piece* piece = pieces.next()) {
        out(fmt::format("{:>10}  {:<7}  {}\n", piece->position,
                        kinds[static_cast<std::size_t>(piece->kind)], printable(piece->text)));
      }
    }
  }

private:
  ScannedLog scanned_;
};

}  // namespace

std::unique_ptr<Source> open_log(LogFile log, Workers& workers, Diagnostics& diagnostics) {
  return std::make_unique<LogSource>(std::move(log), workers, diagnostics);
}

}  // namespace tracebraid::log
