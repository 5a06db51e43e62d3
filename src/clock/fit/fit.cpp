#include "clock/fit/fit.hpp"

#include "clock/fit/statistics.hpp"

namespace tracebraid::clock {

void Fit::remark(Severity severity, std::string code, std::string cause, std::string advice) {
  remark({.severity = severity,
          .code = std::move(code),
          .cause = std::move(cause),
          .advice = std::move(advice)});
}

void Fit::remark(Problem problem) {
  const auto known = std::ranges::find(remarks, problem.code, &Problem::code);
  if (known == remarks.end()) {
    remarks.push_back(std::move(problem));
  } else {
    known->count += problem.count;
  }
}

bool Fit::rules_out(const Observation& pair, const FitSettings& settings) const {
  const Line estimate = relation.estimate.line_at(pair.from);
  const double rate = std::abs(1 + estimate.drift);
  const bool is_instant = pair.direction == Direction::simultaneous;
  const double slack = pair.doubt(rate) +
                       (is_instant ? tolerance : std::max(-static_cast<double>(pair.margin), 0.0));
  // With late stamps, a pair that merely looks reversed is one of them, and must not bend the
  // clock.
  const auto limit = [&](const Polyline& line, double tick) {
    const Time time = line(pair.from);
    const bool is_open = time == infinitely_early || time == infinitely_late;
    return late_stamps || is_open ? moved(estimate(pair.from), tick * rate) : time;
  };
  const double tick = settings.from.resolution;
  return (pair.direction != Direction::received &&
          minus(limit(relation.lower, -tick), pair.to) - settings.to.resolution > slack) ||
         (pair.direction != Direction::sent && minus(pair.to, limit(relation.upper, tick)) > slack);
}

}  // namespace tracebraid::clock
