#include "pipeline/output_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "pipeline/formats.hpp"

namespace tracebraid {
namespace {

/// What users ask of `merge`, by a path's ending or by a format's name, that it does not write.
struct OtherOutput {
  std::string_view endings;  // With blanks between them.
  std::string_view what;
  std::string_view advice;
};

constexpr auto other_outputs = std::to_array<OtherOutput>({
    {".csv .tsv", "CSV", "Use: tracebraid print --format csv INPUT... > FILE"},
    {".json .jsonl .ndjson", "JSON", "Use: tracebraid print --format jsonl INPUT... > FILE"},
    {".txt .text .log", "text", "Use: tracebraid print INPUT... > FILE"},
    {".folded .collapsed", "folded stacks",
     "Use: tracebraid profile --format folded INPUT... -o FILE"},
    {".pprof .prof .pb.gz", "a pprof profile",
     "Use: tracebraid profile --format pprof INPUT... -o FILE"},
    {".lcov .info", "coverage", "Use: tracebraid coverage --format lcov INPUT... -o FILE"},
    {".html .htm .svg", "a page",
     "Use tracebraid profile --format html for a flame graph, explain --html for a critical path, "
     "clocks --html for the clocks, or view for the timeline"},
    {".gz .tgz .zst .xz .bz2 .lz4 .zip .tar", "a packed file",
     "Name the output .pftrace and give --compress, or pack it afterwards"},
    {".db .sqlite .sqlite3 .duckdb .arrow .feather .xlsx", "that kind of table",
     "Name the output .parquet, or use tracebraid query"},
    {".pcap .cap", "pcap, which holds one link only", "Name the output .pcapng"},
    {".vcd .sr .sal perf.data trace.dat", "that format", "Name the output .pftrace"},
});

const OtherOutput* other_output_for(std::string_view name) {
  const std::string lower = lower_case(name);
  const auto* other = std::ranges::find_if(other_outputs, [&](const OtherOutput& each) {
    return std::ranges::any_of(split(each.endings, ' '),
                               [&](std::string_view ending) { return lower.ends_with(ending); });
  });
  return other == other_outputs.end() ? nullptr : other;
}

const Format& output_format_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Format& format : all_formats()) {
    if (format.write != nullptr) {
      if (format.name == name) {
        return format;
      }
      names.emplace_back(format.name);
    }
  }
  const OtherOutput* other = other_output_for("." + name);
  throw UsageError(fmt::format("cannot write the format \"{}\". Choose one of: {}{}{}",
                               printable(name), join(names, ", "), other != nullptr ? ". " : "",
                               other != nullptr ? other->advice : ""));
}

}  // namespace

const Format& output_format(const std::string& path, const MergeOptions& options) {
  if (!options.format.empty()) {
    return output_format_named(options.format);
  }
  const std::string lower = lower_case(path);
  for (const Format& format : all_formats()) {
    if (std::ranges::any_of(format.endings,
                            [&](std::string_view ending) { return lower.ends_with(ending); })) {
      return format;
    }
  }
  if (const OtherOutput* other = other_output_for(path)) {
    throw UsageError(fmt::format("{}: merge does not write {}. {}", printable(path), other->what,
                                 other->advice));
  }
  return *std::ranges::find_if(all_formats(), &Format::is_default_output);
}

}  // namespace tracebraid
