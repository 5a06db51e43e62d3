// A stream without packets, such as Zephyr's, has no marker to find one's place by. After a flaw,
// every byte is tried as the start of a *run*: several events in a row with known ids, clean text
// and times that rise in small steps.
//
// Nothing may be invented, and misread bytes often pass for an event or two: before the flaw shows,
// and before the run falls into step with the true events. So the events on both edges of the
// damage are given up with it. Only a banner, which is whole lines of text, has exact edges.

#include "formats/ctf/scan/bare_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/escape.hpp"
#include "formats/ctf/decode/extent_reader.hpp"
#include "model/value_ref.hpp"

namespace tracebraid::ctf {
namespace {

constexpr std::size_t bare_read_bytes = std::size_t{128} * 1024;
constexpr std::size_t remembered_events = 5;
constexpr std::size_t timed_run_events = 6;
constexpr std::size_t untimed_run_events = 12;
constexpr std::size_t longest_spike_events = 3;
constexpr std::uint64_t longest_probe_bits = 8 * 4096;
constexpr std::uint64_t nearby_bits = 8 * 4096;
constexpr std::size_t shortest_banner = 12;
constexpr std::size_t longest_banner = 4096;

bool is_banner_byte(std::uint8_t byte) {
  return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\r' || byte == '\t' ||
         byte == '\x1b';
}

bool is_clean_text(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    if (length == 0 || (length == 1 && !is_banner_byte(as_bytes(text)[0]))) {
      return false;
    }
    text.remove_prefix(length);
  }
  return true;
}

/// A field that the user has named for the time may well be out of order, which is no damage.
bool has_own_times(const StreamFile& file) {
  const std::optional<TimeField>& field = file.schema->metadata.time_field;
  return !field || field->is_inferred;
}

class BareStreamSplitter {
public:
  BareStreamSplitter(const StreamFile& file, const PacketHead& head, Diagnostics& diagnostics)
      : whole_(PacketRun::of(file, head)),
        end_(whole_.extent.end),
        diagnostics_(diagnostics),
        cursor_(file.schema->program, file.file, bare_read_bytes),
        has_ids_(head.stream->has(Role::event_class_id)),
        has_times_(head.stream->has(Role::event_time) && has_own_times(file)) {
    whole_.is_timed = false;
  }

  std::vector<PacketRun> split() {
    runs_.push_back(whole_);
    if (cursor_.open_packet(whole_.first.offset) != Fault::none) {
      return {};
    }
    const std::uint64_t start = cursor_.position();
    for (std::uint64_t at = start; at < end_;) {
      if (const auto after = has_times_ || events_ == 0 ? banner_end(at) : std::nullopt) {
        at = cut_out(at, *after, "text stands between the events, perhaps a boot banner", true);
      } else if (const auto run = at == start ? late_start(at) : std::nullopt) {
        at = cut_out(at, run->end, "the capture seems to begin inside an event");
      } else if (const std::optional<Sighting> event = read(at, end_); !event) {
        at = recover(at, cursor_.explain(fault_));
      } else if (is_spike(*event)) {
        at = recover(at, "an event's time fits neither the events before it nor those after");
      } else {
        remember(*event);
        at = event->end;
      }
    }
    return std::move(runs_);
  }

private:
  struct Sighting {
    std::uint64_t begin;
    std::uint64_t end;
    RawTime time;
  };

  std::optional<Sighting> read(std::uint64_t at, std::uint64_t limit) {
    scratch_.clear();
    cursor_.seek(at);
    cursor_.set_end(limit);
    fault_ = cursor_.read_event(scratch_, decoded_);
    if (fault_ != Fault::none) {
      return std::nullopt;
    }
    const Sighting event{at, cursor_.position(), has_times_ ? cursor_.time() : RawTime()};
    // Unused buffer decodes as events of the class 0, but time does not stand still at 0.
    if (has_seen_time_ && event.time.bits >= 16 && event.time.value == 0 && is_blank(event)) {
      fault_ = Fault::blank_event;
      return std::nullopt;
    }
    return event;
  }

  bool is_blank(const Sighting& event) {
    const std::uint64_t length = (event.end - event.begin) / 8;
    return std::ranges::all_of(cursor_.peek(event.begin / 8, length + 4),
                               [](std::uint8_t byte) { return byte == 0; });
  }

  /// Reads an event at a guessed position, where more is asked of it.
  std::optional<Sighting> probe(std::uint64_t at) {
    const std::optional<Sighting> event = read(at, at + longest_probe_bits);
    if (!event) {
      return event;
    }
    const auto& fields = decoded_.program->type.fields;
    for (std::size_t index = whole_.first.stream->packet_fields.fields.size();
         index < fields.size(); ++index) {
      const ValueRef value(*fields[index].type, scratch_.slots[decoded_.first_slot + index],
                           scratch_);
      if (value.kind() == Kind::text && !is_clean_text(value.text())) {
        return std::nullopt;
      }
    }
    return event;
  }

  void remember(const Sighting& event) {
    if (!recent_.empty() && !is_near(recent_.back(), event)) {
      ++long_steps_;
    }
    if (recent_.size() == remembered_events) {
      recent_.erase(recent_.begin());
    }
    recent_.push_back(event);
    ++events_;
    has_seen_time_ = has_seen_time_ || event.time.value != 0;
  }

  /// Whether `later` comes soon after `earlier`: within 1/16 of a wrap, divided by `strictness`.
  [[nodiscard]] static bool is_near(const Sighting& earlier, const Sighting& later,
                                    std::uint64_t strictness = 1) {
    constexpr unsigned widest_wrap = 44;
    const unsigned bits = std::min(earlier.time.bits, later.time.bits);
    const std::uint64_t near = low_bits(std::min(bits, widest_wrap)) / 16 / strictness;
    const std::uint64_t step = later.time.value - earlier.time.value;
    return (step & low_bits(bits)) <= near ||
           (-step & low_bits(bits)) <= (bits > widest_wrap ? near : step_back_tolerance(bits));
  }

  /// In a stream of rare events, a long step proves nothing.
  [[nodiscard]] bool is_sparse() const { return long_steps_ > events_ / 4; }

  /// The first event of the run that starts at `at`. Its first step may be long only if `lenient`.
  std::optional<Sighting> run_at(std::uint64_t at, bool lenient = false) {
    const std::optional<Sighting> first = probe(at);
    if (!first) {
      return first;
    }
    const std::size_t wanted = has_times_ ? timed_run_events : untimed_run_events;
    Sighting last = *first;
    std::size_t long_steps = 0;
    for (std::size_t count = 1; count < wanted; ++count) {
      const std::optional<Sighting> next = last.end < end_ ? probe(last.end) : std::nullopt;
      if (!next) {
        return ends_soundly(last.end, count + (lenient ? 2 : 0)) ? first : std::nullopt;
      }
      if (!is_near(last, *next) && !is_sparse() && !lenient &&
          (count == 1 || ++long_steps > wanted / 3)) {
        return std::nullopt;
      }
      last = *next;
    }
    return !has_times_ || lenient || last.time.value != first->time.value ? first : std::nullopt;
  }

  /// Whether a run of only `count` events is excused by the end of the data.
  bool ends_soundly(std::uint64_t at, std::size_t count) {
    constexpr std::size_t zeros_of_a_tail = 64;
    const bool is_cut = fault_ == Fault::out_of_data && at + longest_probe_bits >= end_;
    const Bytes rest = cursor_.peek(at / 8, zeros_of_a_tail);
    const bool is_end = std::ranges::all_of(rest, [](std::uint8_t byte) { return byte == 0; });
    return (is_end && count >= 3) || (is_cut && count >= 5);
  }

  /// The first run of a capture that begins inside an event, if its first bytes pass for events.
  /// A long step after them may also be a real silence, so it takes more: time goes back there, or
  /// their text is unclean, or they hide an event that the run follows closely.
  std::optional<Sighting> late_start(std::uint64_t start) {
    std::optional<Sighting> last = has_ids_ && has_times_ ? read(start, end_) : std::nullopt;
    std::vector<std::uint64_t> begins;
    bool is_unclean = false;
    while (last && last->end < end_ && begins.size() < longest_spike_events) {
      begins.push_back(last->begin);
      is_unclean = is_unclean || !probe(last->begin);
      const std::optional<Sighting> next = read(last->end, end_);
      if (next && !is_near(*last, *next, 16) && run_at(next->begin) &&
          ((!is_near(*last, *next) && (is_unclean || next->time.value < last->time.value)) ||
           hides_event(begins, *next))) {
        return next;
      }
      last = next;
    }
    return std::nullopt;
  }

  bool hides_event(const std::vector<std::uint64_t>& begins, const Sighting& run) {
    const std::uint64_t stop = std::min(run.begin, begins[0] + nearby_bits);
    for (std::uint64_t guess = begins[0] + 8; guess < stop; guess += 8) {
      const bool is_new = std::ranges::count(begins, guess) == 0;
      const std::optional<Sighting> event = is_new ? probe(guess) : std::nullopt;
      if (event && event->end == run.begin && is_near(*event, run, 16)) {
        return true;
      }
    }
    return false;
  }

  /// Whether time leaps at `event` and returns a few events later to where it was.
  bool is_spike(const Sighting& event) {
    if (recent_.empty() || is_near(recent_.back(), event) || events_ < remembered_events ||
        is_sparse()) {
      return false;
    }
    std::optional<Sighting> next = event;
    for (std::size_t count = 0; next && count < longest_spike_events; ++count) {
      next = probe(next->end);
      if (next && is_near(recent_.back(), *next, 16)) {
        return run_at(next->begin).has_value();
      }
    }
    return false;
  }

  /// Where the events go on, if lines of text stand at `at` in their place.
  std::optional<std::uint64_t> banner_end(std::uint64_t at) {
    if (!has_ids_ || at % 8 != 0 ||
        !std::ranges::all_of(cursor_.peek(at / 8, shortest_banner), is_banner_byte)) {
      return std::nullopt;
    }
    const Bytes bytes = cursor_.peek(at / 8, longest_banner);
    const std::string text(bytes.begin(), std::ranges::find_if_not(bytes, is_banner_byte));
    // The first bytes of the next event may look like text, so the last two lines are tried.
    std::size_t newline = text.size();
    for (int attempt = 0; attempt < 2; ++attempt) {
      newline = text.rfind('\n', newline - 1);
      if (newline == std::string::npos || newline + 1 < shortest_banner || run_at(at)) {
        break;
      }
      const std::uint64_t after = at + 8 * (newline + 1);
      if (after == end_ || run_at(after, true)) {
        return after;
      }
    }
    return std::nullopt;
  }

  /// The first run after the flaw at `at`. It may begin inside an event that seemed sound.
  std::optional<Sighting> search(std::uint64_t at) {
    const auto is_new = [&](std::uint64_t position) {
      return position != at && std::ranges::count(recent_, position, &Sighting::begin) == 0;
    };
    if (!recent_.empty()) {
      const std::uint64_t stop = std::min(end_, at + nearby_bits);
      for (std::uint64_t guess = recent_[0].begin / 8 * 8 + 8; guess < stop; guess += 8) {
        const std::optional<Sighting> run = is_new(guess) ? run_at(guess) : std::nullopt;
        const auto precedes = [&](const Sighting& known) {
          return known.begin < guess && is_near(known, *run);
        };
        if (run && std::ranges::any_of(recent_, precedes)) {
          return nearer_run(at, *run);
        }
      }
    }
    return first_run(at, end_);
  }

  /// A run after a long silence is not near the events before it, but counts if it is sooner.
  Sighting nearer_run(std::uint64_t at, const Sighting& run) {
    const std::optional<Sighting> sooner = first_run(at, run.begin);
    return sooner && sooner->end <= run.begin ? *sooner : run;
  }

  std::optional<Sighting> first_run(std::uint64_t after, std::uint64_t stop) {
    constexpr std::uint64_t leading_zeros_of_an_event = 32;
    for (std::uint64_t byte = after / 8 + 1; 8 * byte < stop; ++byte) {
      if (byte % leading_zeros_of_an_event == 0) {
        byte = std::max(byte + leading_zeros_of_an_event, skip_zeros(cursor_, byte)) -
               leading_zeros_of_an_event;
      }
      if (const std::optional<Sighting> run = 8 * byte < stop ? run_at(8 * byte) : std::nullopt) {
        return run;
      }
    }
    return std::nullopt;
  }

  /// Where the events stop that are beyond suspicion, given the flaw at `at` and the run after it.
  std::uint64_t sound_end(std::uint64_t at, const Sighting& run) {
    if (events_ == recent_.size() && events_ != 0 && !is_near(recent_[0], run)) {
      events_ = 0;  // Nothing speaks for the first few events of a capture.
      return recent_[0].begin;
    }
    for (std::size_t index = 0; index < recent_.size(); ++index) {
      const Sighting event = recent_[index];
      const bool is_in_line =
          index == 0 || is_near(recent_[index - 1], event) || is_near(event, run);
      if (!is_in_line) {
        return recent_[index - 1].begin;
      }
      if (event.end >= std::min(at, run.begin + 1) || !probe(event.begin)) {
        return event.begin;
      }
    }
    return at;
  }

  std::uint64_t recover(std::uint64_t at, const std::string& cause) {
    if (skip_zeros(cursor_, at / 8) == end_ / 8 && fault_ != Fault::out_of_data) {
      diagnostics_.report(
          {.severity = Severity::damage,
           .code = "ctf.zero_tail",
           .file = whole_.extent.file->file.name(),
           .offset = at / 8,
           .cause = fmt::format("the file ends in {} zero bytes that are no events, "
                                "perhaps unused buffer",
                                (end_ - at + 7) / 8)});
      runs_.back().extent.end = at;
      return end_;
    }
    for (std::size_t index = 0; !has_times_ && index <= recent_.size(); ++index) {
      const std::uint64_t begin = index < recent_.size() ? recent_[index].begin : at;
      if (const std::optional<std::uint64_t> after = banner_end(begin)) {
        return cut_out(begin, *after, "text stands between the events, perhaps a boot banner",
                       true);
      }
    }
    const std::optional<Sighting> run = has_ids_ ? search(at) : std::nullopt;
    return run ? cut_out(sound_end(at, *run), run->end, cause) : cut_out(at, end_, cause);
  }

  std::uint64_t cut_out(std::uint64_t begin, std::uint64_t end, const std::string& cause,
                        bool is_banner = false) {
    const std::uint64_t lost = (end - begin + 7) / 8;
    const bool is_cut = !is_banner && end == end_ && fault_ == Fault::out_of_data;
    const InputFile& file = whole_.extent.file->file;
    if (!is_cut || !file.is_cut()) {
      diagnostics_.report(
          {Severity::damage, is_banner ? "ctf.banner" : "ctf.bad_event", file.name(), begin / 8,
           lost, cause,
           is_banner || is_cut
               ? ""
               : "If this is frequent, check that the metadata belongs to this program"});
    }
    const Gap gap{.reason = is_banner ? "text in the stream" : "damaged stream",
                  .lost_bytes = lost};
    if (events_ != 0) {
      runs_.back().extent.end = begin;
      runs_.back().extent.gap_after = gap;
      runs_.push_back(whole_);
    } else {
      runs_.back().extent.gap_before = {gap.reason, 0, 0,
                                        runs_.back().extent.gap_before.lost_bytes + lost};
    }
    runs_.back().extent.begin = end;
    runs_.back().follows_banner = is_banner;
    recent_.clear();
    return end;
  }

  PacketRun whole_;
  std::uint64_t end_;
  Diagnostics& diagnostics_;
  Cursor cursor_;
  bool has_ids_;
  bool has_times_;

  Batch scratch_;
  DecodedEvent decoded_;
  Fault fault_ = Fault::none;
  std::vector<PacketRun> runs_;
  std::vector<Sighting> recent_;
  std::uint64_t events_ = 0;
  std::uint64_t long_steps_ = 0;
  bool has_seen_time_ = false;
};

}  // namespace

std::vector<PacketRun> split_bare_stream(const StreamFile& file, const PacketHead& head,
                                         Diagnostics& diagnostics) {
  return BareStreamSplitter(file, head, diagnostics).split();
}

}  // namespace tracebraid::ctf
