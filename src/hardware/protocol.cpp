#include "hardware/protocol.hpp"

#include <algorithm>

#include "hardware/etm3/etm3.hpp"
#include "hardware/etm4/etm4.hpp"
#include "hardware/itm/itm.hpp"
#include "hardware/pft/pft.hpp"
#include "hardware/stm/stm.hpp"

namespace tracebraid::coresight {

std::span<const Protocol> protocols() {
  static const Protocol table[] = {
      pft::protocol(), etm3::protocol(), etm4::protocol(), itm::protocol(), stm::protocol(),
  };
  return table;
}

const Protocol* find_protocol(std::string_view type) {
  const Protocol* best = nullptr;
  std::size_t longest = 0;
  for (const Protocol& protocol : protocols()) {
    for (const std::string_view start : protocol.types) {
      if (type.starts_with(start) && start.size() > longest) {
        best = &protocol;
        longest = start.size();
      }
    }
  }
  return best;
}

SyncSearch find_sync(Bytes bytes, std::size_t zeros) {
  std::size_t run = 0;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    if (bytes[index] == 0x80 && run >= zeros) {
      return {.skipped = index - zeros, .found = true};
    }
    run = bytes[index] == 0 ? run + 1 : 0;
  }
  return {.skipped = bytes.size() - std::min(run, zeros)};
}

}  // namespace tracebraid::coresight
