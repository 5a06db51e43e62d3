#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracebraid::coresight {

/// An ini file as tools and people write it: with a byte order mark, CRLF, comments after ";" or
/// "#", quotes, and names in any letter case. A line that is none of these is passed over.
class Ini {
public:
  struct Entry {
    std::string key;  ///< In lower case.
    std::string value;
  };

  struct Section {
    std::string name;  ///< In lower case.
    std::vector<Entry> entries;

    /// The last value of a key; empty if there is none.
    [[nodiscard]] std::string_view operator[](std::string_view key) const;
  };

  explicit Ini(std::string_view text);

  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  /// The first section of this name; one without entries if there is none.
  [[nodiscard]] const Section& operator[](std::string_view name) const;

private:
  std::vector<Section> sections_;
};

}  // namespace tracebraid::coresight
