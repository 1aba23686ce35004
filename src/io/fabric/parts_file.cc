#include "io/fabric/parts_file.h"

#include <algorithm>

#include "io/data.h"
#include "io/field.h"
#include "io/yaml.h"

namespace podplan::io {
namespace {

using fabric::Product;

constexpr std::size_t kMostProducts = 1000;

Product ReadProduct(const Field& field, Product product, bool is_switch) {
  field.AllowOnly({is_switch ? "ports" : "use", "port", "scale_up", "watts", "price", "note"});
  if (field["port"] || product.port == Bandwidth()) {
    product.port = ParseQuantity<Bandwidth>(WithImpliedUnit(field["port"].Text(), "b/s"), field["port"].Where());
  }
  if (is_switch && (field["ports"] || product.ports == 0)) product.ports = field["ports"].Int(2, fabric::kMostPorts);
  if (field["use"]) product.use = field["use"].Choice(fabric::kCableUses);
  if (field["scale_up"]) product.scale_up = field["scale_up"].Flag();
  if (field["price"]) product.price = field["price"].Number(0, 1e12);
  if (field["watts"]) {
    product.watts = Watts(field["watts"].Number(0, 1e6));
    product.note.clear();  // It was about the old figure.
  }
  if (field["note"]) product.note = field["note"].Text();
  return product;
}

void PutFirst(std::vector<Product>& products, const Field& field, bool is_switch) {
  if (!field) return;
  const std::vector<std::string> names = field.Keys();
  if (names.size() > kMostProducts) field.Fail("has more than the limit of 1,000 entries");
  std::vector<Product> added;
  for (const std::string& name : names) {
    const auto known = std::ranges::find(products, name, &Product::name);
    added.push_back(ReadProduct(field[name], known == products.end() ? Product{name} : *known, is_switch));
    if (known != products.end()) products.erase(known);
  }
  products.insert(products.begin(), added.begin(), added.end());
}

void ReadCatalogue(fabric::Catalogue& catalogue, std::string_view text, const std::string& name) {
  const Value tree = ParseYaml(text, name);
  const Field root(tree, name);
  root.AllowOnly({"format", "currency", "switches", "cables", "optics"});
  if (root["format"].Int(1, 1'000'000) > 1) root["format"].Fail("is newer than this podplan's 1", "Upgrade podplan");
  if (root["currency"]) catalogue.currency = root["currency"].Text();
  PutFirst(catalogue.switches, root["switches"], /*is_switch=*/true);
  PutFirst(catalogue.cables, root["cables"], /*is_switch=*/false);
  PutFirst(catalogue.optics, root["optics"], /*is_switch=*/false);
}

}  // namespace

fabric::Catalogue LoadCatalogue(const std::optional<std::string>& path, const Files& files) {
  fabric::Catalogue catalogue;
  ReadCatalogue(catalogue, FindData("parts.yaml").value(), "parts.yaml");
  if (path) ReadCatalogue(catalogue, files.Read(*path, MiB(1)), *path);
  return catalogue;
}

}  // namespace podplan::io
