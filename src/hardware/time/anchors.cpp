#include "hardware/time/anchors.hpp"

#include <algorithm>

namespace tracebraid::coresight {

bool is_break(const Step& step, bool of_cycles) {
  if (step.kind != Step::Kind::gap) {
    return step.kind == Step::Kind::damage;
  }
  const auto reason = static_cast<Break>(step.number);
  return !of_cycles || reason == Break::overflow || reason == Break::debug ||
         reason == Break::buffer;
}

void AnchorFinder::scan(const Tape& tape) {
  for (const Step& step : tape.steps) {
    if (step.kind < Step::Kind::timestamp) [[likely]] {
      continue;
    }
    if (step.kind == Step::Kind::timestamp) {
      add_timestamp(step);
    }
    next_.instruction_breaks += is_break(step, false) ? 1 : 0;
    next_.cycle_breaks += is_break(step, true) ? 1 : 0;
  }
  before_ = before_ + tape.work;
}

void AnchorFinder::add_timestamp(const Step& step) {
  next_.clock_changed = next_.clock_changed || step.number != 0;
  if (!has_time(step)) {
    return;
  }
  while (run_ + 1 < survey_.runs.size() && survey_.runs[run_ + 1].first <= next_.number) {
    ++run_;
  }
  const Survey::Run& run = survey_.runs[run_];
  if (!run.is_trusted) {
    ++next_.number;
    return;
  }
  // Only a file that changed after the survey has other values.
  const Survey::Epoch& epoch = survey_.epochs[run.epoch];
  next_.reading = std::clamp(step.address + run.offset, epoch.first, epoch.last);
  next_.epoch = run.epoch;
  next_.work = before_ + step.work;
  found_.push_back(next_);
  next_ = {.number = next_.number + 1};
}

void AnchorFinder::finish() {
  next_.number = Anchor::end;
  next_.epoch = static_cast<std::uint32_t>(survey_.epochs.size() - 1);
  next_.reading = survey_.epochs.back().last + survey_.tail;
  next_.work = before_;
  found_.push_back(next_);
}

const Anchor* AnchorFinder::from(std::uint64_t number) {
  while (!found_.empty() && found_.front().number < number) {
    found_.pop_front();
  }
  return found_.empty() ? nullptr : &found_.front();
}

}  // namespace tracebraid::coresight
