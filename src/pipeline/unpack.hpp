#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/input_file.hpp"
#include "pipeline/scratch.hpp"

namespace tracebraid {

enum class Packing : std::uint8_t { none, compressed, archive };

/// Expands compressed files and archives into scratch files, within one allowance for all of them.
class Unpacker {
public:
  Unpacker(Scratch& scratch, Diagnostics& diagnostics)
      : scratch_(scratch), diagnostics_(diagnostics) {}

  /// A compressed archive is an archive. A file that only happens to start like either is neither.
  [[nodiscard]] static Packing packing_of(const InputFile& file);

  /// An archive's members as "ARCHIVE/MEMBER", or a compressed file's content under its own name.
  /// Of a damaged one, all that can be read.
  [[nodiscard]] std::vector<InputFile> unpack(const InputFile& file, Packing packing);

  /// Raises the allowance for a file that the user gave, not one that came out of another.
  void allow_for(const InputFile& file);

private:
  class Reader;

  [[nodiscard]] InputFile extract(Reader& reader, const std::string& name, Packing packing);
  void report_damage(const InputFile& file, const Reader& reader,
                     std::span<const InputFile> members);

  static constexpr std::uint64_t free_bytes = std::uint64_t{512} << 20U;
  static constexpr std::uint64_t expansion_limit = 200;
  static constexpr std::size_t member_limit = 100'000;

  Scratch& scratch_;
  Diagnostics& diagnostics_;
  std::uint64_t bytes_left_ = free_bytes;
  std::size_t members_ = 0;
};

}  // namespace tracebraid
