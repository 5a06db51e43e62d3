#include "formats/perf/file/unpacker.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include "base/diagnostics.hpp"

namespace tracebraid::perf {
namespace {

/// Samples with copies of their stacks, which pack best, shrink to about a hundredth.
constexpr std::uint64_t most_expansion = 1000;
constexpr std::uint64_t always_allowed_bytes = std::uint64_t{256} << 20U;

}  // namespace

Unpacker::Unpacker(const InputFile& packed, std::string scratch_path)
    : name_(packed.name()),
      path_(std::move(scratch_path)),
      output_(path_, path_),
      allowance_(always_allowed_bytes + most_expansion * packed.size()),
      stream_(ZSTD_createDCtx(), &ZSTD_freeDCtx) {}

std::optional<std::string> Unpacker::add(const Record& record) {
  FieldReader fields = record.fields();
  const Bytes packed =
      record.type == RecordType::compressed2 ? fields.take(fields.u64()) : record.body;
  if (fields.is_short()) {
    return "it is shorter than it says";
  }
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  ZSTD_outBuffer out{block_.room(ZSTD_DStreamOutSize()), ZSTD_DStreamOutSize(), 0};
  do {
    out.pos = 0;
    if (const std::size_t result = ZSTD_decompressStream(stream_.get(), &out, &in);
        ZSTD_isError(result) != 0) {
      ZSTD_DCtx_reset(stream_.get(), ZSTD_reset_session_only);
      return ZSTD_getErrorName(result);
    }
    if (out.pos > allowance_) {
      refuse({.file = name_,
              .cause = fmt::format("its compressed records hold over {} times its size, which no "
                                   "recording does",
                                   most_expansion),
              .advice = "Check where the file came from"});
    }
    allowance_ -= out.pos;
    output_.write({block_.data(), out.pos});
  } while (in.pos < in.size || out.pos == out.size);
  return std::nullopt;
}

InputFile Unpacker::finish() {
  output_.close();
  return InputFile::on_disk(path_, name_ + " (unpacked)");
}

}  // namespace tracebraid::perf
