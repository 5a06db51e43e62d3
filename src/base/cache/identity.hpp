#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace tracebraid::cache {

/// The linker's hash of the program or library that holds this code. Empty if it has none.
[[nodiscard]] std::string build_identity();

/// Tells one state of a file from another without reading all of it. All is zero for a path that
/// leads to no plain file.
struct FileIdentity {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t modified = 0;  ///< In nanoseconds since 1970, like `changed`.
  std::int64_t changed = 0;   ///< Unlike `modified`, no program can set it back.
  /// A hash of its first and last bytes, since a write through a mapping may leave the times alone.
  std::uint64_t ends = 0;

  [[nodiscard]] static FileIdentity of(const std::string& path);

  /// Whether every change from `time` on gives another identity. One that follows the last within
  /// a tick of the file system's clock does not.
  [[nodiscard]] bool was_settled_at(std::chrono::system_clock::time_point time) const;

  bool operator==(const FileIdentity&) const = default;
};

}  // namespace tracebraid::cache
