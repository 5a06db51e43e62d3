#include "program/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>

namespace tracebraid {

std::string demangle(const char* name) {
  // The demangler recurses, and its output can grow much faster than its input.
  constexpr std::size_t longest_mangled_name = 1024;
  const std::string_view text = name;
  if (text.starts_with("_Z") && text.size() <= longest_mangled_name) {
    const std::unique_ptr<char, decltype(&std::free)> plain(
        abi::__cxa_demangle(name, nullptr, nullptr, nullptr), &std::free);
    if (plain) {
      return plain.get();
    }
  }
  return name;
}

}  // namespace tracebraid
