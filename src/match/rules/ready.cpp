#include "match/rules/rule.hpp"

namespace tracebraid::match {
namespace {

std::vector<Rule> tcp_rules() {
  const std::vector<std::string> socket{"seq", "ack_seq", "flags"};
  std::vector<std::string> device;
  for (const char* field : {"source_port", "dest_port", "seq", "ack_seq", "flags"}) {
    device.push_back(std::string("network_header.transport_header.") + field);
  }
  // LTTng renamed netif_receive_skb to net_if_receive_skb.
  return {{{"inet_sock_local_out", socket}, {"inet_sock_local_in", socket}},
          {{"net_dev_queue", device}, {"net*if_receive_skb", device}}};
}

std::vector<Rule> ros2_rules() {
  // A take that found no message has the timestamp 0.
  const auto stamped = [](const char* event, const char* field) {
    return Pattern{event, {field}, {{field, "0", true}}};
  };
  const Pattern take = stamped("ros2:rmw_take", "source_timestamp");
  // Before Jazzy, only the DDS layer logs the timestamp that it sends.
  return {{.left = stamped("ros2:rmw_publish", "timestamp"), .right = take, .broadcast = true},
          {.left = stamped("dds:write", "timestamp"),
           .right = take,
           .broadcast = true,
           .fallback = true}};
}

}  // namespace

std::vector<Rule> ready_rules(std::string_view name) {
  std::vector<Rule> rules;
  for (const auto& [its_name, make] : {std::pair("tcp", &tcp_rules), {"ros2", &ros2_rules}}) {
    if (name == its_name || name == "auto") {
      const std::vector<Rule> more = make();
      rules.insert(rules.end(), more.begin(), more.end());
    }
  }
  return rules;
}

}  // namespace tracebraid::match
