// The bytes as a file of the index, as its contents under a right checksum, and as a block of rows.

#include <array>

#include "base/bytes.hpp"
#include "base/cache/section.hpp"
#include "formats/tables/model/slice_row.hpp"

namespace {

using namespace tracebraid;

void read_every_block(const std::string& file) {
  const auto read = [&](std::uint64_t offset, std::size_t size) {
    return file.substr(offset, size);
  };
  if (const auto section = cache::Section::open(read, file.size(), "k")) {
    for (std::size_t number = 0; number <= section->size(); ++number) {
      static_cast<void>(section->block(number));
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string bytes(as_text({data, size}));
  static_cast<void>(tables::read_slice_block(bytes, TimeSpan()));
  read_every_block(bytes);
  const std::array<std::uint64_t, 2> trailer{size, cache::checksum(bytes)};
  bytes.append(reinterpret_cast<const char*>(trailer.data()), sizeof trailer);
  read_every_block("blocks" + bytes);
  return 0;
}
