#include "match/discovery/names.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace tracebraid::match {
namespace {

bool has_word(std::string_view name, std::initializer_list<std::string_view> wanted) {
  std::string words;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto letter = static_cast<unsigned char>(name[i]);
    if (i > 0 && std::isupper(letter) != 0 &&
        std::islower(static_cast<unsigned char>(name[i - 1])) != 0) {
      words += ' ';
    }
    words += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
  }
  const std::vector<std::string_view> parts = split(words, ' ');
  return std::ranges::find_first_of(parts, wanted) != parts.end();
}

}  // namespace

int role_in_name(std::string_view name) {
  return int{has_word(
             name, {"send", "sent", "tx", "transmit", "xmit", "publish", "pub", "write", "emit"})} -
         int{has_word(name, {"recv", "receive", "received", "rcv", "rx", "take", "read"})};
}

PulseName pulse_in_name(std::string_view name) {
  return role_in_name(name) != 0                                 ? PulseName::none
         : has_word(name, {"pulse", "pps"})                      ? PulseName::pulse
         : has_word(name, {"sync", "strobe"})                    ? PulseName::sync
         : has_word(name, {"edge", "gpio", "toggle", "trigger"}) ? PulseName::edge
                                                                 : PulseName::none;
}

}  // namespace tracebraid::match
