#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/ctf/folder.hpp"

namespace tracebraid::ctf {

/// The folders of one trace: several, if it was rotated.
using TraceParts = std::vector<TraceFolder>;

/// The machine that a trace says it is from; empty if it does not say.
[[nodiscard]] std::string host_name(const Metadata& metadata);

/// The longest folder that both paths are in, or are.
[[nodiscard]] std::string_view common_folder(std::string_view a, std::string_view b);

/// Plans the streams of one machine's traces.
[[nodiscard]] std::unique_ptr<Source> make_source(std::string name, std::vector<TraceParts> traces,
                                                  const ReadRequest& request);

/// The folders behind those of `sources` that are CTF.
[[nodiscard]] std::vector<const TraceFolder*> folders_of(
    std::span<const std::unique_ptr<Source>> sources);

}  // namespace tracebraid::ctf
