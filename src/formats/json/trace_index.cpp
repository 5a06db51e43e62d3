#include "formats/json/trace_index.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "formats/json/event_walker.hpp"
#include "formats/json/values.hpp"

// Where an event begins can only be known from the one before it. So each worker guesses, by taking
// the first thing in its range that reads as an event, and the guess is kept if the range before
// ended just there. Otherwise the range is read again from the right place.

namespace tracebraid::json {
namespace {

/// Above the ids that Linux and Windows give out, and within the 32 bits that Perfetto has for one.
constexpr std::int64_t first_text_id = 2'000'000'001;
/// Ranges that are scanned at once, which bounds the memory for their findings.
constexpr std::size_t ranges_per_round = 256;

/// A data frame writes the id 7 as 7.0.
std::optional<std::int64_t> whole_number_in(std::string_view text) {
  return number_in<std::int64_t>(text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0)));
}

/// Also a number that is no integer of 64 bits, so that no two threads become one.
bool is_text_id(const Value& id) {
  std::int64_t number = 0;
  return (id.type == Value::Type::string || id.type == Value::Type::number) &&
         !read_integer(id, number) && !whole_number_in(id.text);
}

/// An Owner before its texts have numbers.
struct WrittenOwner {
  std::string pid;
  std::optional<std::string> tid;

  auto operator<=>(const WrittenOwner&) const = default;
};

WrittenOwner thread_of(const TraceEvent& event) {
  const std::string pid(event.usual.pid ? event.usual.pid.text : "0");
  return {pid, event.usual.tid ? std::string(event.usual.tid.text) : pid};
}

/// What one range holds.
struct Findings {
  ChunkIndex chunk;
  bool has_fractions = false;
  EventWalker::Step last_step = EventWalker::Step::stopped;
  std::map<WrittenOwner, std::string> text_owners;
  std::map<WrittenOwner, std::string> named_owners;
  std::vector<std::size_t> name_hashes;  // They may repeat.
  std::vector<Problem> problems;
};

class RangeScan {
public:
  explicit RangeScan(const InputFile& file) : file_(file) {}

  Findings run(EventWalker& walker) {
    found_.chunk.bytes.begin = walker.position();
    for (EventWalker::Step step = walker.next(); step != EventWalker::Step::stopped;
         step = walker.next()) {
      found_.last_step = step;
      if (step == EventWalker::Step::closed) {
        break;
      }
      if (step == EventWalker::Step::object) {
        note_object(walker.event(), walker.item());
      } else {
        note_damage(step == EventWalker::Step::cut, walker.item());
      }
    }
    found_.chunk.bytes.end = walker.position();
    return std::move(found_);
  }

private:
  void note_object(const TraceEvent& event, ByteRange bytes) {
    if (event.phase() == 0) {
      if (event.has_members) {
        report({.code = "json.no_phase", .cause = "skipped an object that has no \"ph\""}, bytes);
      }
      return;
    }
    if (is_text_id(event.usual.pid) || is_text_id(event.usual.tid)) [[unlikely]] {
      note_text_ids(event);
    }
    if (event.phase() == 'M') {
      note_metadata(event);
      return;
    }
    note_time(event, bytes);
    const std::size_t hash = name_hash(event.usual.name);
    if (std::exchange(recent_names_[hash % recent_names_.size()], hash) != hash) {
      found_.name_hashes.push_back(hash);
    }
  }

  /// Text stands for a number, and is the name too until metadata gives another.
  void note_text_ids(const TraceEvent& event) {
    const WrittenOwner thread = thread_of(event);
    if (is_text_id(event.usual.pid)) {
      found_.text_owners.try_emplace({thread.pid, std::nullopt}, text_of(event.usual.pid));
    }
    if (is_text_id(event.usual.tid)) {
      found_.text_owners.try_emplace(thread, text_of(event.usual.tid));
    }
  }

  void note_time(const TraceEvent& event, ByteRange bytes) {
    const std::optional<std::int64_t> time = nanoseconds_of(event.usual.ts);
    if (!time) {
      found_.chunk.has_untimed = true;
      report(
          {.code = "json.no_time",
           .cause = "an event has no \"ts\" that is a number of microseconds within 146 years",
           .advice = "It is kept without a time. Check that the tracer does not write nanoseconds"},
          bytes);
      return;
    }
    const std::int64_t duration = event.duration().value_or(0);
    found_.chunk.times.add(*time);
    found_.chunk.times.add(*time + duration);
    found_.has_fractions = found_.has_fractions || *time % 1000 != 0 || duration % 1000 != 0;
  }

  void note_metadata(const TraceEvent& event) {
    const bool is_thread = event.usual.name.text == "thread_name";
    const auto name = std::ranges::find(event.arguments, "name",
                                        [](const Argument& each) { return each.key.text; });
    if ((is_thread || event.usual.name.text == "process_name") && name != event.arguments.end()) {
      WrittenOwner owner = thread_of(event);
      owner.tid = is_thread ? owner.tid : std::nullopt;
      found_.named_owners[owner] = text_of(name->value);
    }
  }

  void note_damage(bool is_cut, ByteRange bytes) {
    report({.severity = Severity::damage,
            .code = is_cut ? "json.truncated" : "json.malformed",
            .lost_bytes = bytes.size(),
            .cause = is_cut ? "the file ends inside an event"
                            : fmt::format("this is no JSON object of at most {} MiB and {} levels",
                                          longest_event >> 20U, nesting_limit),
            .advice = is_cut ? "All whole events were read" : "Reading resumes at the next event"},
           bytes);
  }

  void report(Problem problem, ByteRange bytes) {
    problem.file = file_.name();
    problem.offset = bytes.begin;
    found_.problems.push_back(std::move(problem));
  }

  const InputFile& file_;
  Findings found_;
  std::array<std::size_t, 512> recent_names_{};
};

class FileScan {
public:
  FileScan(const InputFile& file, Outline outline, Diagnostics& diagnostics)
      : index_{.file = file, .outline = std::move(outline)},
        diagnostics_(diagnostics),
        position_(index_.outline.events_begin) {}

  TraceIndex run(Workers& workers) {
    while (position_ < index_.file.size() && last_step_ != EventWalker::Step::closed) {
      scan_round(workers);
    }
    check_end();
    if (!has_more_names_) {
      index_.kept_names = {};
    }
    return std::move(index_);
  }

private:
  void scan_round(Workers& workers) {
    const InputFile& file = index_.file;
    const std::uint64_t start = position_;
    const auto range_end = [&](std::size_t number) {
      return std::min(start + (number + 1) * text_chunk_bytes, file.size());
    };
    std::vector<std::optional<Findings>> guesses(std::min<std::uint64_t>(
        ranges_per_round, (file.size() - start - 1) / text_chunk_bytes + 1));
    workers.for_each(guesses.size(), [&](std::size_t number, unsigned /*lane*/) {
      EventWalker walker(file, {start + number * text_chunk_bytes, range_end(number)});
      if (number == 0 || walker.find_event()) {
        guesses[number] = RangeScan(file).run(walker);
      }
    });
    for (std::size_t number = 0; number < guesses.size(); ++number) {
      if (position_ >= range_end(number) || last_step_ == EventWalker::Step::closed) {
        continue;
      }
      std::optional<Findings>& found = guesses[number];
      if (!found || found->chunk.bytes.begin != position_) {
        EventWalker walker(file, {position_, range_end(number)});
        found = RangeScan(file).run(walker);
      }
      accept(*found);
      if (position_ < range_end(number) && last_step_ != EventWalker::Step::closed) {
        refuse({.file = file.name(), .cause = "it became shorter while it was read"});
      }
    }
  }

  void accept(Findings& found) {
    position_ = found.chunk.bytes.end;
    last_step_ = found.last_step;
    index_.has_fractions = index_.has_fractions || found.has_fractions;
    for (Problem& problem : found.problems) {
      diagnostics_.report(std::move(problem));
    }
    for (auto& [owner, text] : found.text_owners) {
      index_.text_ids.emplace(owner.tid.value_or(owner.pid),
                              first_text_id + std::ssize(index_.text_ids));
      index_.names.try_emplace(numbered(owner), std::move(text));
    }
    for (auto& [owner, name] : found.named_owners) {
      index_.names[numbered(owner)] = std::move(name);
    }
    for (const std::size_t hash : found.name_hashes) {
      if (index_.kept_names.size() < most_event_names) {
        index_.kept_names.insert(hash);
      } else {
        has_more_names_ = has_more_names_ || !index_.kept_names.contains(hash);
      }
    }
    if (!found.chunk.times.empty()) {
      index_.times.add(found.chunk.times.first);
      index_.times.add(found.chunk.times.last);
    }
    // Metadata or damage alone joins its neighbour, so that a gap has an event to stand by.
    if (index_.chunks.empty() || (has_rows(found.chunk) && has_rows(index_.chunks.back()))) {
      index_.chunks.push_back(found.chunk);
    } else if (has_rows(found.chunk)) {
      found.chunk.bytes.begin = index_.chunks.back().bytes.begin;
      index_.chunks.back() = found.chunk;
    } else {
      index_.chunks.back().bytes.end = position_;
    }
  }

  [[nodiscard]] Owner numbered(const WrittenOwner& owner) const {
    const std::int64_t pid = index_.id_of(owner.pid, 0);
    return {pid, owner.tid ? std::optional(index_.id_of(*owner.tid, pid)) : std::nullopt};
  }

  static bool has_rows(const ChunkIndex& chunk) {
    return !chunk.times.empty() || chunk.has_untimed;
  }

  /// An array may stay open, as a tracer that is killed cannot close it. An object may not.
  void check_end() {
    const InputFile& file = index_.file;
    if (last_step_ == EventWalker::Step::cut || last_step_ == EventWalker::Step::damage) {
      return;
    }
    const std::optional<std::uint64_t> broken = read_closing(file, position_, index_.outline);
    if (!broken) {
      return;
    }
    index_.broken_end = file.size() - *broken;
    const bool is_cut = *broken == file.size();
    diagnostics_.report({.severity = Severity::damage,
                         .code = is_cut ? "json.truncated" : "json.malformed",
                         .file = file.name(),
                         .offset = *broken,
                         .lost_bytes = *index_.broken_end,
                         .cause = is_cut ? "the file ends before its object does"
                                         : "what follows the array of events is no JSON",
                         .advice = "All whole events before it were read"});
  }

  TraceIndex index_;
  Diagnostics& diagnostics_;
  std::uint64_t position_;
  EventWalker::Step last_step_ = EventWalker::Step::stopped;
  bool has_more_names_ = false;
};

}  // namespace

std::int64_t TraceIndex::id_of(std::string_view text, std::int64_t otherwise) const {
  const auto found = text_ids.find(text);
  return found != text_ids.end() ? found->second : whole_number_in(text).value_or(otherwise);
}

TraceIndex scan_trace(const InputFile& file, Outline outline, Workers& workers,
                      Diagnostics& diagnostics) {
  return FileScan(file, std::move(outline), diagnostics).run(workers);
}

}  // namespace tracebraid::json
