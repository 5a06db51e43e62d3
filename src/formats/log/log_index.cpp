// The ranges of a log are parsed side by side, a few at a time. What needs all earlier entries,
// such as the year or the boot that a stamp belongs to, is then settled from their times alone.

#include "formats/log/log_index.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "formats/log/piece_reader.hpp"

namespace tracebraid::log {
namespace {

/// A log may change the form of its times, as when a boot loader hands over. Fewer lines than this
/// in another form are rather quotations or noise, and could not be placed anyway.
constexpr std::uint64_t fewest_entries_of_a_clock = 8;
/// Each is a clock that must be placed.
constexpr std::uint32_t most_boots = 10'000;
constexpr std::size_t most_fields = 1000;
/// Of a value that a message quotes.
constexpr std::size_t most_quoted_bytes = 80;

/// What one range holds.
struct RangeFindings {
  std::array<std::vector<Moment>, form_count> moments;
  std::array<std::int64_t, form_count> ticks{};
  std::vector<FieldTypes> fields;
  std::vector<std::uint64_t> counts;  // By event.
  bool ends_with_banner = false;
  std::optional<std::pair<std::uint64_t, std::string>> bad_time;
};

std::int64_t finer(std::int64_t tick, std::int64_t other) {
  return tick == 0 || other == 0 ? tick + other : std::min(tick, other);
}

class LogScanner {
public:
  LogScanner(const LogFile& log, Diagnostics& diagnostics) : log_(log), diagnostics_(diagnostics) {
    for (std::size_t form = 0; form < form_count; ++form) {
      Timekeeper::Rules rules{static_cast<TextTime::Form>(form), log.grammar.is_in_order};
      rules.hidden_tick = rules.form == TextTime::Form::elapsed ? log.grammar.hidden_tick : 0;
      if (rules.form == TextTime::Form::counter) {
        constexpr std::uint64_t slowest_counter = 1000;  // In Hz.
        rules.second = static_cast<std::int64_t>(log.settings.frequency.value_or(slowest_counter));
      }
      keepers_.emplace_back(rules, log.settings.dates);
    }
    clear(all_);
  }

  LogIndex run(Workers& workers) {
    split();
    std::vector<RangeFindings> wave(std::size_t{8} * workers.size());
    for (std::size_t first = 0; first < index_.ranges.size(); first += wave.size()) {
      const std::size_t count = std::min(wave.size(), index_.ranges.size() - first);
      workers.for_each(count, [&](std::size_t i, unsigned /*lane*/) {
        scan_range(static_cast<std::uint32_t>(first + i), wave[i]);
      });
      std::ranges::for_each_n(wave.begin(), static_cast<std::ptrdiff_t>(count),
                              [&](RangeFindings& findings) { absorb(findings); });
    }
    std::ranges::for_each(keepers_, &Timekeeper::finish);
    make_clocks();
    index_.fields = std::move(all_.fields);
    report_idle_extractions();
    report_doubtful_columns();
    return std::move(index_);
  }

private:
  void split() {
    const LineParser parse = log_.grammar.make_parser();
    LineCleaner cleaner;
    index_.ranges = split_at_lines(log_.file, {log_.grammar.header_bytes, log_.file.size()},
                                   [&](std::string_view line) {
                                     Entry entry;
                                     return parse(cleaner.clean(line), entry) >= Parsed::loosely;
                                   });
    for (const ByteRange range : index_.ranges) {
      index_.chunks.push_back({index_.chunks.size(), range.size()});
    }
  }

  void clear(RangeFindings& findings) const {
    std::ranges::for_each(findings.moments, &std::vector<Moment>::clear);
    findings.ticks = {};
    findings.fields.assign(log_.plain_event() + 1, FieldTypes(log_.grammar.decimal_point));
    findings.counts.assign(log_.plain_event() + 1, 0);
    findings.ends_with_banner = false;
    findings.bad_time.reset();
  }

  void scan_range(std::uint32_t range, RangeFindings& findings) const {
    clear(findings);
    PieceReader pieces(log_.file, index_.ranges[range], log_.grammar);
    while (Piece* piece = pieces.next()) {
      Entry& entry = piece->entry;
      if (piece->kind == Piece::Kind::entry) [[likely]] {
        const auto form = static_cast<std::size_t>(entry.stamp.form);
        findings.moments[form].push_back(
            {piece->position, entry.stamp.nanoseconds, range,
             std::exchange(findings.ends_with_banner, false) || piece->tells_of_boot});
        findings.ticks[form] = finer(findings.ticks[form], entry.stamp.tick);
        const std::size_t event = log_.extract(entry);
        ++findings.counts[event];
        for (const Value& value : entry.values) {
          findings.fields[event].learn(value);
        }
      } else if (piece->kind == Piece::Kind::banner) {
        findings.ends_with_banner = true;
      } else if (piece->is_bad_row() && !findings.bad_time && !entry.message.empty()) {
        findings.bad_time.emplace(piece->position, entry.message.substr(0, most_quoted_bytes));
      }
    }
  }

  void absorb(RangeFindings& findings) {
    for (std::size_t form = 0; form < form_count; ++form) {
      std::vector<Moment>& moments = findings.moments[form];
      if (!moments.empty()) {
        moments[0].follows_banner |= std::exchange(all_.ends_with_banner, false);
        keepers_[form].add(moments);
        all_.ticks[form] = finer(all_.ticks[form], findings.ticks[form]);
      }
      if (keepers_[form].epochs() > most_boots) {
        fail(fmt::format("its time starts anew more than {} times", most_boots), "Split the log");
      }
    }
    all_.ends_with_banner |= findings.ends_with_banner;
    all_.bad_time = all_.bad_time ? all_.bad_time : findings.bad_time;
    for (std::size_t event = 0; event < all_.fields.size(); ++event) {
      all_.counts[event] += findings.counts[event];
      all_.fields[event].learn(findings.fields[event]);
      if (all_.fields[event].size() > most_fields) {
        fail(fmt::format("its rows have more than {} different fields", most_fields),
             "Leave out those that you do not need");
      }
    }
  }

  [[noreturn]] void fail(std::string cause, std::string_view advice,
                         std::optional<std::uint64_t> offset = {}) const {
    refuse({.file = log_.file.name(),
            .offset = offset,
            .cause = std::move(cause),
            .advice = std::string(advice)});
  }

  void warn(Problem problem) const {
    problem.file = log_.file.name();
    diagnostics_.report(std::move(problem));
  }

  void make_clocks() {
    const auto commonest = std::ranges::max_element(keepers_, {}, &Timekeeper::count);
    if (commonest->count() == 0 && all_.bad_time) {
      const auto& [offset, text] = *all_.bad_time;
      fail(fmt::format("\"{}\" cannot be read as a time in only one way", text),
           TimeReader::advice(text), offset);
    }
    if (commonest->count() == 0) {
      fail("no line of it is an entry",
           "Check its pattern or its time_column, and that its lines end in LF or CRLF");
    }
    index_.main_clock = 0;
    add_clocks(static_cast<std::size_t>(commonest - keepers_.begin()));
    for (std::size_t form = 0; form < form_count; ++form) {
      if (&keepers_[form] != &*commonest && keepers_[form].count() >= fewest_entries_of_a_clock) {
        add_clocks(form);
      }
    }
  }

  [[nodiscard]] Clock clock_of(std::size_t form) const {
    static constexpr std::array<std::string_view, form_count> names{
        "uptime", "ticks", "time_of_day", "day_of_year", "local_time", "utc"};
    const Timekeeper& keeper = keepers_[form];
    const Settings& settings = log_.settings;
    Clock clock{.absolute = keeper.calendar().gives_utc()};
    clock.name = clock.absolute && index_.clocks.empty() ? names.back() : names[form];
    if (static_cast<TextTime::Form>(form) == TextTime::Form::counter) {
      clock.unit = settings.frequency ? Clock::Unit::time : Clock::Unit::unknown_rate;
      clock.frequency = settings.frequency.value_or(clock.frequency);
    }
    const auto stated = static_cast<std::int64_t>(std::min<Int128>(
        Int128{settings.tick} * clock.frequency / nanoseconds_per_second, end_of_time));
    clock.precision = static_cast<std::uint64_t>(
        std::max(all_.ticks[form], settings.tick != 0           ? stated
                                   : keeper.shows_hidden_tick() ? log_.grammar.hidden_tick
                                                                : 0));
    return clock;
  }

  void add_clocks(std::size_t form) {
    Timekeeper& keeper = keepers_[form];
    Timescale& scale = index_.timescales[form];
    scale.first_clock = static_cast<ClockIndex>(index_.clocks.size());
    scale.turns = std::move(keeper.turns);
    for (const Timekeeper::Stay& stay : keeper.stays) {
      scale.origin = std::min(scale.origin, stay.span.first);
    }
    Clock clock = clock_of(form);
    clock.offset_ticks = scale.origin;
    for (std::uint32_t epoch = 0; epoch < keeper.epochs(); ++epoch) {
      index_.clocks.push_back(clock);
      clock.previous_epoch = scale.first_clock + epoch;
    }
    for (const Timekeeper::Stay& stay : keeper.stays) {
      index_.chunks[stay.range].spans.push_back({scale.first_clock + stay.epoch,
                                                 scale.reading(stay.span.first),
                                                 scale.reading(stay.span.last)});
    }
    comment_on(keeper, clock);
  }

  void comment_on(const Timekeeper& keeper, const Clock& clock) const {
    if (const std::string_view missing = keeper.calendar().missing(); !missing.empty()) {
      warn({.code = "log.incomplete_date",
            .cause = fmt::format("its times lack the {}, so they are not compared with other "
                                 "wall clocks",
                                 missing),
            .advice = fmt::format("Give its {} in the rig file, or as options", missing)});
    }
    if (keeper.calendar().has_met_repeated_hour()) {
      warn({.code = "log.repeated_hour",
            .cause = "it has times in the hour that its zone goes through twice. They are taken "
                     "for the first round until they fall back",
            .advice = "If they are an hour early, give the zone as an offset such as +01:00"});
    }
    if (clock.unit == Clock::Unit::unknown_rate) {
      warn({.code = "log.no_rate",
            .cause = "its times are ticks of a rate that it does not state",
            .advice = "Give it with --frequency SOURCE=32768"});
    }
    if (keeper.first_fall && log_.grammar.layout != Grammar::Layout::rows) {
      warn({.severity = Severity::note,
            .code = "log.time_falls",
            .offset = keeper.first_fall,
            .cause =
                "its time falls by more than a second. Entries keep the times that they state"});
    }
  }

  void report_idle_extractions() const {
    for (std::size_t event = 0; event < log_.plain_event(); ++event) {
      if (all_.counts[event] == 0) {
        warn({.code = "log.nothing_extracted",
              .cause = fmt::format("no message fits the pattern of \"{}\"",
                                   log_.settings.extractions[event].event),
              .advice = "A message is what follows the time, the level and the tag"});
      }
    }
  }

  void report_doubtful_columns() const {
    if (log_.grammar.layout != Grammar::Layout::rows) {
      return;
    }
    for (const FieldTypes& fields : index_.fields) {
      for (std::string& doubt : fields.doubts()) {
        warn({.code = "log.doubtful_column",
              .cause = std::move(doubt),
              .advice = "Write numbers without units or separators of thousands, and leave a "
                        "missing one empty"});
      }
    }
  }

  const LogFile& log_;
  Diagnostics& diagnostics_;
  LogIndex index_;
  std::vector<Timekeeper> keepers_;  // By form.
  RangeFindings all_;
};

}  // namespace

std::size_t LogFile::extract(Entry& entry) const {
  for (std::size_t event = 0; event < plain_event(); ++event) {
    if (settings.extractions[event].pattern.search(
            entry.message, [&](const Value& value) { entry.take(value); })) {
      return event;
    }
  }
  return plain_event();
}

LogIndex scan_log(const LogFile& log, Workers& workers, Diagnostics& diagnostics) {
  return LogScanner(log, diagnostics).run(workers);
}

}  // namespace tracebraid::log
