#include "formats/logic/recording.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"
#include "model/records.hpp"

namespace tracebraid::logic {

Recording::Recording(InputFile file, std::string_view kind) : file_(std::move(file)) {
  description.format = "logic";
  description.version = kind;
  description.traces = {{std::string(file_.base_name()),
                         {{std::string(records::key), std::string(records::signals)}}}};
  description.streams = {{"signals"}};
  description.clocks = {{.name = "samples"}};
  description.main_clock = sample_clock;
}

std::uint32_t Recording::add_signal(std::string_view name, const TypePtr& value,
                                    std::string origin) {
  const unsigned use = ++name_uses_[std::string(name)];
  signals_.emplace_back(use == 1 ? std::string(name) : fmt::format("{}#{}", name, use), value);
  origins_.push_back(std::move(origin));
  return static_cast<std::uint32_t>(signals_.size() - 1);
}

void Recording::add_chunk(std::uint64_t size, std::uint64_t first, std::uint64_t last) {
  chunks_.push_back({chunks_.size(), size, {{sample_clock, Reading{first}, Reading{last}}}});
}

void Recording::count_samples(std::optional<std::uint64_t> rate, Diagnostics& diagnostics) {
  if (rate) {
    clock().frequency = *rate;
    return;
  }
  clock().unit = Clock::Unit::unknown_rate;
  diagnostics.report({.code = "logic.no_rate",
                      .file = file_.name(),
                      .cause = "it does not state the unit of its times",
                      .advice = "Give the sample rate with --frequency SOURCE=24MHz"});
}

void Recording::set_sample_rate(std::uint64_t rate) {
  clock().precision = std::max(clock().precision, (clock().frequency - 1) / rate + 1);
}

void Recording::dump(const TextSink& out, Diagnostics& /*diagnostics*/) const {
  out(fmt::format("{}: {}\n", printable(file_.name()), description.version));
  for (std::size_t i = 0; i < signals_.size(); ++i) {
    out(printable(fmt::format("signal {}: {}", signals_[i].name(), origins_[i])) + "\n");
  }
}

void ChangeDecoder::report_skipped(std::uint64_t offset, std::uint64_t size, std::string cause) {
  diagnostics_.report({.severity = Severity::damage,
                       .code = "logic.bad_value",
                       .file = file_.name(),
                       .offset = offset,
                       .lost_bytes = size,
                       .cause = std::move(cause),
                       .advice = "Export the recording again"});
  changes.add_gap(size);
}

void ChangeDecoder::report_cut(std::uint64_t offset, std::uint64_t size) {
  diagnostics_.report(
      {.severity = Severity::damage,
       .code = "logic.truncated",
       .file = file_.name(),
       .offset = offset,
       .lost_bytes = size,
       .cause = "the recording breaks off",
       .advice = "All changes before that are kept. Copy the file again if you can"});
  changes.add_gap(size);
}

void ChangeDecoder::report_disorder(std::uint64_t offset) {
  diagnostics_.report(
      {.severity = Severity::damage,
       .code = "logic.time_out_of_order",
       .file = file_.name(),
       .offset = offset,
       .cause = "a time is out of order, so its changes keep the time before, with no bound",
       .advice = "Export the recording again, in order of time"});
}

}  // namespace tracebraid::logic
