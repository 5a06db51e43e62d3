#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/buffer.hpp"
#include "base/output_file.hpp"
#include "formats/perf/file/record.hpp"

struct ZSTD_DCtx_s;

namespace tracebraid::perf {

/// Unpacks the compressed records of one file into a scratch file. They are pieces of a single zstd
/// stream, and the records inside run on from one to the next, so none can be read alone.
class Unpacker {
public:
  Unpacker(const InputFile& packed, std::string scratch_path);

  /// Returns the cause if it cannot be unpacked. Throws Error if the content is past the limit.
  [[nodiscard]] std::optional<std::string> add(const Record& record);
  /// All that was unpacked.
  [[nodiscard]] InputFile finish();

private:
  std::string name_;
  std::string path_;
  OutputFile output_;
  std::uint64_t allowance_;  ///< How many more bytes it may unpack.
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> stream_;
  TextBuffer block_;
};

}  // namespace tracebraid::perf
