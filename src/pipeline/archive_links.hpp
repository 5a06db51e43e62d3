#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/input_file.hpp"

namespace tracebraid {

/// The links of one archive. Paths count from its top, and never reach the file system.
class ArchiveLinks {
public:
  void add_hard(const std::string& path, const std::string& target);
  void add_symbolic(const std::string& path, const std::string& target);

  /// Adds to `members` each link that leads to one of them, and reports those that lead nowhere.
  /// A link to a folder adds nothing, since that folder's files are read under their own names.
  void follow(const InputFile& archive, std::vector<InputFile>& members,
              Diagnostics& diagnostics) const;

private:
  [[nodiscard]] std::string destination_of(const std::string& path) const;

  std::map<std::string, std::string> targets_;
};

/// A member's path from the top of its archive, without "./" and the like.
[[nodiscard]] std::string path_in_archive(const std::string& path);

}  // namespace tracebraid
