// A fall from 4,294,000,000 to 90,000 in a 64-bit field is the wrap of a 32-bit counter if the
// stream has other steps of about 1,057,296 ticks, the distance that the wrap implies. If that
// distance is far longer than any other step and the counter is back near zero, it is a reset.

#include "formats/ctf/scan/counter_survey.hpp"

#include <algorithm>
#include <numeric>

#include "formats/ctf/decode/extent_reader.hpp"

namespace tracebraid::ctf {
namespace {

constexpr std::size_t most_falls = 65536;
// Narrower counters wrap too often for the length of a step to mean anything.
constexpr unsigned narrowest_counter = 16;
constexpr std::uint64_t readings_to_know_steps = 16;
/// Each is a chance to rule out a wrong start of a scaled counter.
constexpr std::size_t readings_to_find_start = 64;
/// Nanoseconds of this width wrap after three days.
constexpr unsigned never_wraps = 48;

}  // namespace

CounterSurvey::CounterSurvey(unsigned timestamp_bits, const GivenCounter& given)
    : bits_(std::min(timestamp_bits, given.bits)), given_(given) {}

void CounterSurvey::observe(std::uint64_t reading, StreamPlace place, Origin origin) {
  reading &= low_bits(bits_);
  if (std::exchange(has_just_fallen_, false) && reading >= falls_.back().from) {
    falls_.back().lasts = false;
  } else if (count_ != 0 && reading >= last_) {
    std::uint64_t& longest = longest_steps_[origin == Origin::packet_end ? 1 : 0];
    longest = std::max(longest, reading - last_);
  }
  const std::uint64_t small_fall =
      bits_ < 64 ? step_back_tolerance(bits_) : std::min(given_.frequency / 1000, last_ / 2);
  if (reading < last_ && last_ - reading > small_fall && falls_.size() < most_falls) {
    falls_.push_back({place, origin, last_, reading, count_ < 2 || reading < before_last_});
    has_just_fallen_ = true;
  }
  if (given_.scale != nullptr && falls_.empty() && count_ < readings_to_find_start) {
    first_readings_.push_back(reading);
  }
  first_ = count_++ == 0 ? reading : first_;
  before_last_ = std::exchange(last_, reading);
  highest_ = std::max(highest_, reading);
}

void CounterSurvey::skip_to(std::uint64_t reading) {
  before_last_ = last_ = reading;
  highest_ = std::max(highest_, reading);
  has_just_fallen_ = false;
  ++count_;
}

std::uint64_t CounterSurvey::longest_step(Origin origin) const {
  return longest_steps_[origin == Origin::packet_end ? 1 : 0];
}

unsigned CounterSurvey::counter_bits() const {
  const auto bits = static_cast<unsigned>(std::bit_width(highest_));
  if (given_.bits != 64 || given_.scale != nullptr || bits >= bits_ || bits < narrowest_counter) {
    return given_.bits;
  }
  const auto wraps = std::ranges::count_if(falls_, [&](const Fall& fall) {
    const std::uint64_t step = (fall.to - fall.from) & low_bits(bits);
    // No packet is open across a reset.
    const bool is_usual =
        fall.origin == Origin::packet_end || step / 4 <= longest_step(fall.origin);
    return fall.lasts && fall.origin != Origin::after_banner && is_usual &&
           step <= low_bits(bits) / 2;
  });
  return wraps >= (bits % 8 == 0 ? 1 : 2) ? bits : given_.bits;
}

std::uint64_t CounterSurvey::step_as_wrap(const Fall& fall, unsigned bits) const {
  const std::uint64_t step = (fall.to - fall.from) & low_bits(bits);
  // A scaled counter's own wrap comes before that of the field.
  const std::uint64_t last_reading =
      given_.scale != nullptr ? given_.scale->period() & low_bits(bits) : 0;
  return last_reading != 0 && fall.from <= last_reading ? last_reading - fall.from + fall.to : step;
}

bool CounterSurvey::is_reset(const Fall& fall, unsigned bits) const {
  if (!fall.lasts || fall.origin == Origin::packet_end || bits < narrowest_counter) {
    return false;
  }
  if (fall.origin == Origin::after_banner) {
    return true;
  }
  const std::uint64_t drop = fall.from - fall.to;
  const std::uint64_t step = step_as_wrap(fall, bits);
  const std::uint64_t usual = longest_step(fall.origin);
  if (bits == 64) {
    const bool is_far =
        drop > given_.frequency || (drop > fall.to && drop > given_.frequency / 1000);
    if (!is_far || given_.scale == nullptr) {
      return is_far;
    }
    if (step > given_.scale->period() / 2 && step / 8 > usual) {
      return true;
    }
  }
  // A capture that began at a boot shows how long the device takes to its first event.
  const std::uint64_t boot = first_ < step / 8 ? first_ : 0;
  return count_ >= readings_to_know_steps && step / 8 > usual &&
         fall.to / 2 <= std::max(usual, boot);
}

CounterRules CounterSurvey::conclude() const {
  CounterRules rules{.bits = counter_bits(), .scale = given_.scale};
  for (const Fall& fall : falls_) {
    if (is_reset(fall, std::min(bits_, rules.bits))) {
      rules.resets.insert(fall.place);
    }
  }
  rules.start = given_.scale != nullptr ? find_start(rules) : 0;
  return rules;
}

std::uint64_t CounterSurvey::find_start(const CounterRules& rules) const {
  std::vector<std::uint64_t> outline{first_};
  // In two steps, since one of nearly a whole wrap would pass for a step back.
  const auto rise_to = [&](std::uint64_t reading) {
    outline.insert(outline.end(), {std::midpoint(outline.back(), reading), reading});
  };
  for (const Fall& fall : falls_) {
    rise_to(fall.from);
    if (rules.resets.contains(fall.place)) {
      return given_.scale->find_start(bits_, first_readings_, outline);
    }
    outline.push_back(fall.to);
  }
  rise_to(last_);
  return given_.scale->find_start(bits_, first_readings_, outline);
}

std::uint64_t CounterSurvey::wrap_period(const CounterRules& rules) const {
  const unsigned bits = std::min(bits_, rules.bits);
  const std::uint64_t of_field = bits != 0 && bits < never_wraps ? std::uint64_t{1} << bits : 0;
  if (rules.scale == nullptr || bits == 0) {
    return of_field;
  }
  return of_field == 0 ? rules.scale->period() : std::min(of_field, rules.scale->period());
}

std::vector<ExplainedFall> CounterSurvey::explained_falls(const CounterRules& rules) const {
  const unsigned bits = std::min(bits_, rules.bits);
  std::vector<ExplainedFall> explained;
  std::uint64_t wrapped = 0;
  for (const Fall& fall : falls_) {
    const bool is_a_reset = rules.resets.contains(fall.place);
    if (is_a_reset || wrap_period(rules) != 0) {
      explained.push_back(
          {fall.place, wrapped + fall.from, fall.to, step_as_wrap(fall, bits), is_a_reset});
      wrapped = is_a_reset ? 0 : wrapped + wrap_period(rules);
    }
  }
  return explained;
}

}  // namespace tracebraid::ctf
