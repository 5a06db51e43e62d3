#pragma once

#include <optional>
#include <string_view>

#include "base/buffer.hpp"
#include "tracepoints/tracepoint.hpp"

namespace tracebraid::ftrace {

/// The function that holds `address`, or else the address in hexadecimal.
void append_symbol(TextBuffer& out, std::uint64_t address, const TracedKernel& kernel);

/// What trace_printk() would have printed. It leaves that to the reader, and only records its
/// `arguments`. `format` is as the file "printk_formats" has it, with its escapes. Without
/// arguments it is a plain text, in which "%" means nothing.
void append_printk(TextBuffer& out, std::string_view format, std::optional<Bytes> arguments,
                   const TracedKernel& kernel);

}  // namespace tracebraid::ftrace
