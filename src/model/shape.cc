#include "model/shape.h"

namespace podplan::model {
namespace {

template <typename... Kinds>
std::vector<Shape> OneOfEach(const std::variant<Kinds...>& /*any*/) {
  return {Kinds()...};
}

int ValueOf(const Key& key) { return key.size != nullptr ? *key.size : static_cast<int>(*key.flag); }

}  // namespace

std::vector<Shape> BlankShapes() { return OneOfEach(Shape()); }

std::string_view KindOf(const Shape& shape) {
  return std::visit([](const auto& kind) { return kind.kKind; }, shape);
}

std::vector<Key> KeysOf(Shape& shape) {
  return std::visit([](auto& kind) { return kind.Keys(); }, shape);
}

Block Lower(Shape shape, int hidden) {
  Block block = std::visit([&](const auto& kind) { return kind.Lower(hidden); }, shape);
  block.kind = KindOf(shape);
  block.vector_params += hidden;  // The norm before it.
  Shape blank = BlankShapes()[shape.index()];
  const std::vector<Key> keys = KeysOf(shape);
  const std::vector<Key> usual = KeysOf(blank);
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const Key& key = keys[index];
    block.dimensions.push_back({key.name, ValueOf(key), key.flag != nullptr, ValueOf(key) == ValueOf(usual[index])});
  }
  return block;
}

}  // namespace podplan::model
