#pragma once

#include <string_view>

#include "formats/ctf/metadata/metadata.hpp"

// Both parsers throw MetadataError. Of a text that is cut short they keep the whole declarations,
// if any event class is among them, and leave a remark. They do the same with a flaw that concerns
// only some event classes, or none.

namespace tracebraid::ctf {

/// CTF 1.8.
[[nodiscard]] Metadata parse_tsdl(std::string_view text);

/// CTF 2.
[[nodiscard]] Metadata parse_json_fragments(std::string_view text);

}  // namespace tracebraid::ctf
