#include "clock/store/spool.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/descriptor.hpp"
#include "base/temporary.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::clock {

/// Its folder is gone as soon as it is open, so nothing is left however the program ends.
struct Spool::File {
  /// Small files give their room back sooner, and large ones need fewer descriptors.
  static constexpr std::uint64_t most_bytes = std::uint64_t{256} << 20U;

  Descriptor descriptor{TemporaryFolder().path() + "/pairs", O_RDWR | O_CREAT | O_EXCL,
                        "the scratch file for matched events"};
  std::uint64_t size = 0;
};

Spool::Block::~Block() {
  if (lender_) {
    lender_->free_bytes_ += bytes_.size();
  }
}

void Spool::Block::read(std::size_t offset, std::span<std::byte> into) const {
  if (!file_) {
    std::ranges::copy(std::span(bytes_).subspan(offset, into.size()), into.begin());
    return;
  }
  const std::span bytes(reinterpret_cast<std::uint8_t*>(into.data()), into.size());
  if (file_->descriptor.read_at(offset_ + offset, bytes) != bytes.size()) {
    throw Error("the scratch file for matched events was cut short");
  }
}

std::shared_ptr<const Spool::Block> Spool::store(std::span<const std::byte> bytes) {
  auto block = std::make_shared<Block>();
  const std::scoped_lock lock(mutex_);
  if (bytes.size() <= free_bytes_) {
    block->bytes_.assign(bytes.begin(), bytes.end());
    block->lender_ = shared_from_this();
    free_bytes_ -= bytes.size();
    return block;
  }
  block->file_ = file_.lock();
  if (!block->file_ || block->file_->size >= File::most_bytes) {
    file_ = block->file_ = std::make_shared<File>();
  }
  File& file = *block->file_;
  file.descriptor.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  block->offset_ = file.size;
  file.size += bytes.size();
  return block;
}

}  // namespace tracebraid::clock
