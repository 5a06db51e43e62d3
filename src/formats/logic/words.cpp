#include "formats/logic/words.hpp"

namespace tracebraid::logic {

bool Words::refill() {
  // Also the longest word: the value of a bus of a quarter of a million bits.
  constexpr std::size_t block_bytes = std::size_t{256} * 1024;
  block_offset_ += block_size_;
  char* const text = block_.room(block_bytes + 1);
  block_size_ = file_.read(block_offset_, {reinterpret_cast<std::uint8_t*>(text), block_bytes});
  std::size_t whole = block_size_;
  while (block_size_ == block_bytes && whole != 0 && !is_space(text[whole - 1])) {
    --whole;
  }
  block_size_ = whole != 0 ? whole : block_size_;
  text[block_size_] = ' ';
  word_ = at_ = text;
  end_ = block_size_ == 0 ? text : text + block_size_ + 1;
  return block_size_ != 0;
}

}  // namespace tracebraid::logic
