#pragma once

#include <string_view>

#include "formats/ctf/scan/counter_survey.hpp"

namespace tracebraid::ctf {

/// Tells the user what was made of the counter behind a stream's timestamps, and what stays in
/// doubt. `source` is the name that options know the stream's source by.
void report_counter(const CounterSurvey& survey, const CounterRules& rules,
                    const StreamProgram& stream, const InputFile& file, std::string_view source,
                    Diagnostics& diagnostics);

}  // namespace tracebraid::ctf
