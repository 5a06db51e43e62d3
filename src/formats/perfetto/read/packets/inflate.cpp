#include "formats/perfetto/read/packets/inflate.hpp"

#include <zlib.h>
#include <zstd.h>

#include <memory>
#include <new>

#include "formats/perfetto/read/packets/schema.hpp"

namespace tracebraid::perfetto::reader {
namespace {

constexpr std::size_t inflate_step = std::size_t{256} * 1024;

Inflated inflate_zlib(std::string_view payload, TextBuffer& out) {
  constexpr int zlib_or_gzip = 32 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, zlib_or_gzip) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  // zlib only reads its input, whatever its header says.
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(payload.data()));
  stream.avail_in = static_cast<uInt>(payload.size());
  while (out.size() + inflate_step <= inflated_limit) {
    stream.next_out = reinterpret_cast<Bytef*>(out.room(inflate_step));
    stream.avail_out = inflate_step;
    const int result = inflate(&stream, Z_NO_FLUSH);
    out.commit(reinterpret_cast<char*>(stream.next_out));
    if (result == Z_STREAM_END) {
      return Inflated::whole;
    }
    if (result != Z_OK) {
      return result == Z_BUF_ERROR ? Inflated::cut_short : Inflated::broken;
    }
  }
  return Inflated::too_large;
}

Inflated inflate_zstd(std::string_view payload, TextBuffer& out) {
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                        ZSTD_freeDCtx);
  if (!context) {
    throw std::bad_alloc();
  }
  ZSTD_inBuffer input{payload.data(), payload.size(), 0};
  while (out.size() + inflate_step <= inflated_limit) {
    ZSTD_outBuffer output{out.room(inflate_step), inflate_step, 0};
    const std::size_t wanted = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(wanted) != 0) {
      return Inflated::broken;
    }
    out.commit(out.end() + output.pos);
    if (input.pos == input.size && (wanted == 0 || output.pos < output.size)) {
      return wanted == 0 ? Inflated::whole : Inflated::cut_short;
    }
  }
  return Inflated::too_large;
}

}  // namespace

Inflated inflate_payload(std::uint32_t kind, std::string_view payload, TextBuffer& out) {
  out.clear();
  return kind == payload::zstd ? inflate_zstd(payload, out) : inflate_zlib(payload, out);
}

}  // namespace tracebraid::perfetto::reader
