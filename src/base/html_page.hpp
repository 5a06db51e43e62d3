#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tracebraid {

enum class Scripts : std::uint8_t { none, own };

/// The start of a page that may load nothing, up to and including `<body>`. `style` follows the
/// common one, whose colours are --ink, --soft, --rule, --page and --card, in light and dark.
[[nodiscard]] std::string html_page_head(std::string_view title, std::string_view style,
                                         Scripts scripts = Scripts::none);

}  // namespace tracebraid
