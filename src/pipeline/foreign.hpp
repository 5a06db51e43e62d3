#pragma once

#include <string_view>

#include "model/format.hpp"

namespace tracebraid {

struct ForeignFile {
  std::string_view what;  ///< Completes "it is ...".
  std::string_view advice;
};

/// How sure it is that a file with this head is of a known kind, which a reader's lesser claim to
/// it must not overrule.
[[nodiscard]] Confidence foreign_confidence(std::string_view head);

/// Says what a file is that no reader took.
[[nodiscard]] ForeignFile identify_foreign(const InputFile& file);

}  // namespace tracebraid
