#pragma once

#include <cerrno>
#include <ostream>
#include <system_error>

#include "model/source.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid {

/// A write that fails is an Error.
[[nodiscard]] inline TextSink sink_to(std::ostream& out) {
  return [&out](std::string_view text) {
    if (!out.write(text.data(), static_cast<std::streamsize>(text.size()))) {
      throw Error("cannot write the output: " + std::generic_category().message(errno));
    }
  };
}

}  // namespace tracebraid
