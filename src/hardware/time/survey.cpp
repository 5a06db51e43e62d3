#include "hardware/time/survey.hpp"

#include <algorithm>
#include <deque>

// A counter only counts up, so a timestamp below the one before has one of three causes:
//
//   it wrapped     the one before was in the top quarter of its range, and this is in the lowest;
//   damage         a recent one is below this: those in between, and this, are distrusted;
//   it was reset   a new epoch begins. If the old one's values soon return, that was damage too.

namespace tracebraid::coresight {
namespace {

class Surveyor {
public:
  explicit Surveyor(unsigned bits) : bits_(bits) {}

  /// The timestamp that was just added lies in `share`, if that is not null.
  void visit(const Share* share) {
    if (share == nullptr || !survey_.runs.back().is_trusted) {
      return;
    }
    if (survey_.visits.empty() || survey_.visits.back().share != share) {
      survey_.visits.push_back({share, recent_.back().reading});
    }
    survey_.visits.back().last = recent_.back().reading;
  }

  void add(std::uint64_t value, Work work) {
    Mark mark{number_++, value + offset_, work};
    if (survey_.runs.size() >= most_runs) {
      distrust_from(mark.number);
      return;
    }
    if (survey_.epochs.empty()) {
      begin_epoch(mark);
    } else if (has_wrapped(value)) {
      offset_ += low_bits(bits_) + 1;
      mark.reading = value + offset_;
      begin_run(mark.number);
    } else if (returns_to_old_epoch(value)) {
      mark.reading = value + offset_;
      begin_run(mark.number);
    } else if (mark.reading < recent_.back().reading) {
      step_back(mark, value);
      return;
    } else if (!survey_.runs.back().is_trusted) {
      begin_run(mark.number);
    }
    keep(mark);
  }

  Survey finish(Work total) {
    survey_.cycles = total.cycles;
    for (std::size_t index = 0; index < survey_.runs.size(); ++index) {
      const std::uint64_t end =
          index + 1 < survey_.runs.size() ? survey_.runs[index + 1].first : number_;
      survey_.distrusted += survey_.runs[index].is_trusted ? 0 : end - survey_.runs[index].first;
    }
    if (!survey_.epochs.empty()) {
      const bool by_cycles = total.cycles != 0;
      const auto guess = [&](Work from, Work to, std::uint64_t most) {
        const double ticks = usual_rate(by_cycles) * static_cast<double>(done(from, to, by_cycles));
        return std::min(static_cast<std::uint64_t>(std::min(ticks, 1e15)), most);
      };
      survey_.lead = guess({}, first_work_, survey_.epochs.front().first);
      survey_.tail = guess(recent_.back().work, total, ~survey_.epochs.back().last);
    }
    return std::move(survey_);
  }

private:
  struct Mark {
    std::uint64_t number;
    std::uint64_t reading;
    Work work;
  };

  static constexpr std::size_t most_runs = 100'000;
  static constexpr std::size_t most_epochs = 1'000;
  static constexpr std::size_t most_recent = 4'096;

  static std::uint64_t done(Work from, Work to, bool by_cycles) {
    return by_cycles ? to.cycles - from.cycles : to.instructions - from.instructions;
  }

  [[nodiscard]] bool has_wrapped(std::uint64_t value) const {
    const std::uint64_t quarter = low_bits(bits_) / 4;
    const std::uint64_t last = recent_.back().reading - offset_;
    return bits_ < 64 && value < quarter && last > 3 * quarter && last <= low_bits(bits_);
  }

  /// Takes back a young epoch if a jump leads to where the old one would be by now.
  bool returns_to_old_epoch(std::uint64_t value) {
    if (old_recent_.empty() || number_ - epoch_start_ > most_recent) {
      return false;
    }
    const std::uint64_t old_last = old_recent_.back().reading - old_offset_;
    if (value < old_last || recent_.back().reading >= old_recent_.front().reading - old_offset_) {
      return false;
    }
    survey_.epochs.pop_back();
    distrust_from(epoch_start_);
    recent_ = std::exchange(old_recent_, {});
    offset_ = old_offset_;
    return true;
  }

  void step_back(Mark mark, std::uint64_t value) {
    if (recent_.front().reading < mark.reading) {
      while (recent_.back().reading > mark.reading) {
        recent_.pop_back();
      }
      survey_.epochs.back().last = recent_.back().reading;
      distrust_from(recent_.back().number + 1);
    } else if (survey_.epochs.size() == most_epochs) {
      distrust_from(mark.number);
    } else {
      old_recent_ = std::exchange(recent_, {});
      old_offset_ = std::exchange(offset_, 0);
      mark.reading = value;
      begin_epoch(mark);
      keep(mark);
    }
  }

  void begin_epoch(const Mark& mark) {
    first_work_ = survey_.epochs.empty() ? mark.work : first_work_;
    survey_.epochs.push_back({.first = mark.reading});
    epoch_start_ = mark.number;
    begin_run(mark.number);
  }

  void begin_run(std::uint64_t first) {
    survey_.runs.push_back({first, static_cast<std::uint32_t>(survey_.epochs.size() - 1), offset_});
  }

  void distrust_from(std::uint64_t first) {
    while (survey_.runs.back().first >= first) {
      survey_.runs.pop_back();
    }
    if (survey_.runs.back().is_trusted) {
      survey_.runs.push_back({.first = first, .is_trusted = false});
    }
    offset_ = last_trusted_offset();
  }

  [[nodiscard]] std::uint64_t last_trusted_offset() const {
    return survey_.runs[survey_.runs.size() - 2].offset;
  }

  void keep(const Mark& mark) {
    if (recent_.size() == most_recent) {
      recent_.pop_front();
    }
    recent_.push_back(mark);
    survey_.epochs.back().last = mark.reading;
  }

  /// The median of ticks for each unit of work, which idle times do not distort.
  [[nodiscard]] double usual_rate(bool by_cycles) const {
    std::vector<double> rates;
    for (std::size_t index = 1; index < recent_.size(); ++index) {
      const Mark& from = recent_[index - 1];
      if (const std::uint64_t work = done(from.work, recent_[index].work, by_cycles); work != 0) {
        rates.push_back(static_cast<double>(recent_[index].reading - from.reading) /
                        static_cast<double>(work));
      }
    }
    std::ranges::sort(rates);
    return rates.empty() ? 0 : rates[(rates.size() - 1) / 2];
  }

  unsigned bits_;
  Survey survey_;
  std::uint64_t number_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t epoch_start_ = 0;
  Work first_work_{};
  std::deque<Mark> recent_;  ///< The last trusted timestamps of this epoch.
  std::deque<Mark> old_recent_;
  std::uint64_t old_offset_ = 0;
};

}  // namespace

void Survey::unwrap_towards(std::uint64_t start, unsigned bits) {
  if (bits >= 64 || epochs.empty() || start <= epochs.front().first) {
    return;
  }
  const std::uint64_t turns = (start - epochs.front().first + low_bits(bits) / 2) & ~low_bits(bits);
  if (turns > ~(epochs.front().last + tail)) {
    return;
  }
  epochs.front().first += turns;
  epochs.front().last += turns;
  for (Visit& visit : visits) {
    visit = {visit.share, visit.first + turns, visit.last + turns};
  }
  for (Run& run : runs) {
    run.offset += run.epoch == 0 ? turns : 0;
  }
}

Survey survey(const Unit& unit, ReadAhead read_ahead) {
  // Real snapshots have registers that deny timestamps which are there. A unit that sends any does
  // so at each synchronisation, so the start of its trace tells.
  constexpr std::uint64_t telling_bytes = 16 * 1024;
  bool is_expected = unit.traits.timestamp_bits != 0 ||
                     (unit.traits.cycle_counts != CycleCounts::none && !unit.hosting);
  std::uint64_t bytes = 0;
  Surveyor surveyor(unit.traits.timestamp_bits == 0 ? 64 : unit.traits.timestamp_bits);
  TapeReader reader(unit, Flow::Record::timestamps, read_ahead);
  Work before{};
  Survey::Content content = Survey::Content::nothing;
  std::optional<std::uint64_t> frequency;
  for (Tape tape; reader.read(tape); before = before + tape.work) {
    for (const Step& step : tape.steps) {
      if (step.kind == Step::Kind::event || step.kind == Step::Kind::report) {
        content = Survey::Content::events;
      } else if (step.kind == Step::Kind::frequency) {
        frequency = step.address;
      } else if (step.kind == Step::Kind::timestamp && has_time(step)) {
        surveyor.add(step.address, before + step.work);
        surveyor.visit(tape.share);
        is_expected = true;
      }
    }
    if (bytes += tape.bytes; !is_expected && bytes > telling_bytes) {
      return {};
    }
  }
  Survey result = surveyor.finish(before);
  result.content = before.instructions != 0 ? Survey::Content::instructions : content;
  result.frequency = frequency;
  return result;
}

}  // namespace tracebraid::coresight
