#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace tracebraid::clock {

/// Keeps blocks of bytes: in memory up to a budget, and beyond it in scratch files, each of which
/// goes with its last block. Safe to use from many threads.
class Spool : public std::enable_shared_from_this<Spool> {
  struct File;

public:
  /// Long enough to pay for a system call, and short enough for a cursor on each of 1,000 tapes.
  static constexpr std::size_t block_bytes = std::size_t{32} << 10U;
  /// Holds the evidence of some 200,000 pairs, so that most runs never touch the disk.
  static constexpr std::size_t usual_budget = std::size_t{48} << 20U;

  class Block {
  public:
    Block() = default;
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block();

    void read(std::size_t offset, std::span<std::byte> into) const;

  private:
    friend class Spool;

    std::shared_ptr<Spool> lender_;  // Of the memory, if it is in memory.
    std::vector<std::byte> bytes_;
    std::shared_ptr<File> file_;
    std::uint64_t offset_ = 0;
  };

  /// Make it with `std::make_shared`.
  explicit Spool(std::size_t budget = usual_budget) : free_bytes_(budget) {}

  [[nodiscard]] std::shared_ptr<const Block> store(std::span<const std::byte> bytes);

private:
  std::mutex mutex_;
  std::atomic<std::size_t> free_bytes_;
  std::weak_ptr<File> file_;  // The one that takes new blocks.
};

}  // namespace tracebraid::clock
