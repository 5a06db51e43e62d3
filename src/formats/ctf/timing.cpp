#include "formats/ctf/timing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "formats/ctf/metadata/time_field.hpp"

namespace tracebraid::ctf {
namespace {

std::optional<TimeField> stated_time_field(const std::string& name, const ReadRequest& request) {
  std::optional<TimeField> field;
  for (const std::string& source : {request.input_name, name}) {
    for (const Setting& setting : request.options.settings) {
      if (setting.option == time_field_option && setting.source == source) {
        field = parse_time_field(setting.value);
      }
    }
  }
  return field;
}

void suggest_time_field(const TraceFolder& folder, const std::string& name,
                        Diagnostics& diagnostics) {
  if (folder.runs.empty() || folder.schema->program.has_clock()) {
    return;
  }
  constexpr std::array usual_names{"*timestamp*", "time",  "ts",    "uptime*",
                                   "time_?s",     "ts_?s", "ticks", "cycles"};
  for (const std::string& field : integer_field_names(folder.schema->metadata)) {
    const auto matches = [&](const char* usual) { return glob_matches(usual, lower_case(field)); };
    if (std::ranges::any_of(usual_names, matches)) {
      diagnostics.report(
          {.severity = Severity::note,
           .code = "ctf.no_time",
           .file = folder.metadata_file.name(),
           .cause = "the events have no time",
           .advice = fmt::format("If their field \"{0}\" holds it, give --time-field {1}={0}@UNIT, "
                                 "with a unit such as ns, us or 64MHz",
                                 field, name)});
      return;
    }
  }
}

}  // namespace

void choose_time_field(std::span<TraceParts> traces, const std::string& name,
                       const ReadRequest& request) {
  const std::optional<TimeField> field = stated_time_field(name, request);
  if (!field) {
    suggest_time_field(traces[0][0], name, request.diagnostics);
    return;
  }
  const auto has_it = [&](const auto& stream) { return has_time_field(stream.second, *field); };
  std::map<std::shared_ptr<const Schema>, std::shared_ptr<const Schema>> timed;
  for (TraceParts& trace : traces) {
    for (TraceFolder& folder : trace) {
      if (std::ranges::none_of(folder.schema->metadata.streams, has_it)) {
        continue;
      }
      std::shared_ptr<const Schema>& schema = timed[folder.schema];
      if (!schema) {
        Metadata metadata = folder.schema->metadata;
        metadata.time_field = field;
        schema = make_schema(std::move(metadata));
      }
      folder.schema = schema;
      folder.index_again();
    }
  }
  if (timed.empty()) {
    constexpr std::size_t names_shown = 5;
    const std::string wanted = join(field->path, ".");
    const std::vector<std::string> nearest =
        nearest_names(wanted, integer_field_names(traces[0][0].schema->metadata), names_shown);
    throw UsageError(printable(
        fmt::format("--time-field: no event of {} has an integer field \"{}\"{}{}", name, wanted,
                    nearest.empty() ? "" : ". The nearest names: ", join(nearest, ", "))));
  }
}

}  // namespace tracebraid::ctf
