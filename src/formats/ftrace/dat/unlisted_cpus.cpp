#include "formats/ftrace/dat/unlisted_cpus.hpp"

namespace tracebraid::ftrace {
namespace {

template <std::unsigned_integral T>
T number_at(const InputFile& file, std::uint64_t offset, bool is_big_endian) {
  std::string bytes = file.read(offset, sizeof(T));
  bytes.resize(sizeof(T));
  return load<T>(bytes.data(), is_big_endian);
}

/// Plain pages belong to one CPU while their times rise.
std::uint64_t end_of_pages(const InputFile& file, ByteRange rest, std::uint32_t page_size,
                           bool is_big_endian) {
  std::uint64_t offset = rest.begin;
  for (std::uint64_t before = 0; offset < rest.end; offset += page_size) {
    const auto time = number_at<std::uint64_t>(file, offset, is_big_endian);
    if (time < before && offset + sizeof time <= rest.end) {
      break;
    }
    before = time;
  }
  return offset;
}

std::uint64_t end_of_pieces(const InputFile& file, ByteRange rest, bool is_big_endian) {
  std::uint64_t offset = rest.begin + 4;
  for (auto left = number_at<std::uint32_t>(file, rest.begin, is_big_endian);
       left != 0 && offset < rest.end; --left) {
    offset += 8 + std::uint64_t{number_at<std::uint32_t>(file, offset, is_big_endian)};
  }
  return offset;
}

}  // namespace

std::vector<CpuData> find_unlisted_cpus(const InputFile& file, ByteRange section,
                                        const Instance& instance, bool is_big_endian) {
  const std::uint32_t page = instance.page_size;
  const auto aligned = [&](std::uint64_t offset) { return (offset + page - 1) / page * page; };
  std::vector<CpuData> cpus;
  for (ByteRange rest{aligned(section.begin), section.end}; rest.begin < rest.end;) {
    const std::uint64_t end = instance.is_compressed
                                  ? end_of_pieces(file, rest, is_big_endian)
                                  : end_of_pages(file, rest, page, is_big_endian);
    cpus.push_back({static_cast<std::uint32_t>(cpus.size()), {rest.begin, end}});
    rest.begin = aligned(end);
  }
  return cpus;
}

}  // namespace tracebraid::ftrace
