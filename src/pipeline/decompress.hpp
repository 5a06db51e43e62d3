#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/input_file.hpp"

namespace tracebraid {

/// Undoes the two kinds of compression at which libarchive falls short: it loses the last block of
/// a cut gzip file, and refuses zstd with a long window.
class Decompressor {
public:
  /// Null if `file` begins like neither.
  [[nodiscard]] static std::unique_ptr<Decompressor> open(const InputFile& file);
  [[nodiscard]] static bool knows(std::string_view head);

  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  /// The next bytes, valid until the next call. Empty after the last that can be read.
  [[nodiscard]] virtual std::string_view next() = 0;
  /// How much of the file has been read.
  [[nodiscard]] virtual std::uint64_t offset() const = 0;

  /// What has gone wrong; empty if nothing has.
  std::string_view fault;
};

inline constexpr std::string_view cut_short = "it is cut short";

}  // namespace tracebraid
