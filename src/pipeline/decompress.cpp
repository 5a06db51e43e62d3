#include "pipeline/decompress.hpp"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "base/bytes.hpp"

namespace tracebraid {
namespace {

constexpr std::size_t decompressed_block = std::size_t{64} * 1024;
constexpr std::string_view corrupt_data = "its compressed data is corrupt";

bool begins_as_gzip(std::string_view head) { return head.starts_with("\x1F\x8B\x08"); }

/// pzstd begins with a frame that is to be skipped.
bool begins_as_zstd(std::string_view head) {
  const std::uint32_t magic = head.size() < 4 ? 0 : load_little<std::uint32_t>(head.data());
  return magic == ZSTD_MAGICNUMBER ||
         (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

class GzipDecompressor final : public Decompressor {
public:
  explicit GzipDecompressor(const InputFile& file)
      : gzip_(gzopen(file.location().c_str(), "rbe"), gzclose) {}

  std::string_view next() override {
    const int got = gzread(gzip_.get(), block_.data(), decompressed_block);
    int status = Z_OK;
    gzerror(gzip_.get(), &status);
    if (status != Z_OK) {
      fault = status == Z_BUF_ERROR ? cut_short : corrupt_data;
    }
    return {block_.data(), static_cast<std::size_t>(std::max(got, 0))};
  }

  [[nodiscard]] std::uint64_t offset() const override {
    return static_cast<std::uint64_t>(gzoffset(gzip_.get()));
  }

private:
  std::unique_ptr<gzFile_s, decltype(&gzclose)> gzip_;
  std::string block_ = std::string(decompressed_block, '\0');
};

class ZstdDecompressor final : public Decompressor {
public:
  explicit ZstdDecompressor(InputFile file) : file_(std::move(file)) {
    if (!context_) {
      throw std::bad_alloc();
    }
    // Only as much of a window is touched as the file fills.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  std::string_view next() override {
    ZSTD_outBuffer out{block_.data(), block_.size(), 0};
    while (out.pos == 0 && fault.empty()) {
      if (in_.pos == in_.size) {
        packed_offset_ += in_.size;
        packed_ = file_.read(packed_offset_, decompressed_block);
        in_ = {packed_.data(), packed_.size(), 0};
      }
      if (packed_.empty() && !is_inside_frame_) {
        break;
      }
      const std::size_t status = ZSTD_decompressStream(context_.get(), &out, &in_);
      is_inside_frame_ = status != 0;
      if (ZSTD_isError(status) != 0) {
        fault = corrupt_data;
      } else if (packed_.empty() && out.pos == 0 && is_inside_frame_) {
        fault = cut_short;
      }
    }
    return {block_.data(), out.pos};
  }

  [[nodiscard]] std::uint64_t offset() const override { return packed_offset_ + in_.pos; }

private:
  InputFile file_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string packed_;
  std::uint64_t packed_offset_ = 0;
  ZSTD_inBuffer in_{};
  bool is_inside_frame_ = false;
  std::string block_ = std::string(decompressed_block, '\0');
};

}  // namespace

bool Decompressor::knows(std::string_view head) {
  return begins_as_gzip(head) || begins_as_zstd(head);
}

std::unique_ptr<Decompressor> Decompressor::open(const InputFile& file) {
  const std::string head = file.read(0, 4);
  if (begins_as_gzip(head)) {
    return std::make_unique<GzipDecompressor>(file);
  }
  return begins_as_zstd(head) ? std::make_unique<ZstdDecompressor>(file) : nullptr;
}

}  // namespace tracebraid
