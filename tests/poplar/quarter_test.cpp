// Tensors of 8-bit floats and their metadata, and the helpers with which poplibs' tests move tensors.

#include <cmath>
#include <poplar/MetadataCreation.hpp>
#include <poplar_test/Util.hpp>

#include "model.hpp"

namespace tilevm::test {
namespace {

using namespace poplar::program;
using poplar::FLOAT;
using poplar::QUARTER;
using poplar::QuarterMetadata;
using poplar::Tensor;
using Format = QuarterMetadata::Format;

int quarter_bits_of(double value, QuarterMetadata metadata) {
  std::uint8_t bits = 0;
  convertToDeviceType(QUARTER, metadata, std::array{value}, &bits, true);
  return bits;
}

Tensor constant_quarter(poplar::Graph& graph, float value, int scale) {
  const Tensor quarter =
      graph.addConstant(QUARTER, createConstantMetadataTensor(graph, Format::F143, scale), {1}, &value);
  graph.setTileMapping(quarter, 1);
  return quarter;
}

std::vector<float> widened(TestGraph& test, Sequence program, const Tensor& quarters) {
  const Tensor out = test.variable(FLOAT, quarters.shape(), 0);
  program.add(test.execute("WidenQuarters", 0, {{"rows", quarters.expand({0})}, {"out", out}}));
  return test.result_of<float>(program, out);
}

// The exponents' biases are 8 and 16, so the formats reach from 2^-10 to 240 and from 2^-17 to 57,344.
TEST_CASE("the host rounds to the nearest quarter, and to the even one of two") {
  const QuarterMetadata f143(Format::F143, 0);
  for (const auto& [value, bits] : std::vector<std::pair<double, int>>{{0, 0},
                                                                       {-0.0, 0},
                                                                       {0x1p-10, 1},
                                                                       {0x1p-11, 0},
                                                                       {-0x1p-11, 0},
                                                                       {0x1.8p-10, 2},
                                                                       {1, 0x40},
                                                                       {-1, 0xc0},
                                                                       {1.0625, 0x40},
                                                                       {1.0626, 0x41},
                                                                       {1.1875, 0x42},
                                                                       {240, 0x7f},
                                                                       {247, 0x7f},
                                                                       {248, 0x80},
                                                                       {INFINITY, 0x80},
                                                                       {NAN, 0x80}})
    CHECK_MESSAGE(quarter_bits_of(value, f143) == bits, value);
  std::uint8_t saturated = 0;
  convertToDeviceType(QUARTER, f143, std::array{-1e9}, &saturated);
  CHECK(saturated == 0xff);
  CHECK(quarter_bits_of(57344, {Format::F152, 0}) == 0x7f);
  CHECK(quarter_bits_of(0x1p-20, {Format::F152, -3}) == 1);
  CHECK(QuarterMetadata(Format::F143, -1).getBinary() == 0xbf);
  CHECK(QuarterMetadata(0xbf).getScale() == -1);
  CHECK_THROWS_AS(QuarterMetadata(Format::F143, 32), poplar::poplar_error);
}

TEST_CASE("a vertex gets each row's metadata, from whichever tile it is on") {
  TestGraph test;
  poplar::Graph& graph = test.graph;
  const Tensor bits = graph.addConstant<int>(poplar::UNSIGNED_CHAR, {2}, {0x40, 0xc4});
  graph.setTileMapping(bits, 1);
  Sequence program;
  std::vector<Tensor> rows;
  for (const auto& [format, scale] : {std::pair(Format::F143, 2), std::pair(Format::F152, -1)}) {
    rows.push_back(graph.clone(QUARTER, createVariableMetadataTensor(graph, format, scale), bits));
    program.add(Copy(bits, rows.back().reinterpret(poplar::UNSIGNED_CHAR)));
  }
  const Tensor out = test.variable(FLOAT, {4}, 2);
  program.add(test.execute("WidenQuarters", 1, {{"rows", rows}, {"out", out}}));
  CHECK(test.result_of<float>(program, out) == std::vector<float>{4, -6, 0.5, -1});
  CHECK_THROWS_AS(concat(rows), poplar::tensor_metadata_error);
  CHECK_THROWS_AS(bits.reinterpret(QUARTER), poplar::tensor_metadata_error);
  CHECK_THROWS_AS(graph.addConstant(QUARTER, rows[0].getMetadata(), {1}, 1.5), poplar::tensor_metadata_error);
}

TEST_CASE("a copy of quarters takes their metadata with it, through any view") {
  TestGraph test;
  poplar::Graph& graph = test.graph;
  const Tensor numbers = graph.addConstant<float>(FLOAT, {4}, {0.25, 3, -100, 7});
  graph.setTileMapping(numbers, 3);
  const Tensor first = graph.clone(QUARTER, createConstantMetadataTensor(graph, Format::F143, 1), numbers);
  const Tensor second = test.variable(QUARTER, {2, 2}, 2);
  graph.createHostRead("second", second);
  poplar::Engine engine = test.loaded(
      {Sequence{test.execute("NarrowToQuarters", 3, {{"in", numbers}, {"out", first}}),
                Copy(concat(first.slice(2, 4), first.slice(0, 2)), second.transpose().flatten())}});
  engine.run();
  QuarterMetadata metadata;
  std::array<std::uint8_t, 4> quarters{};
  engine.readTensor("second", metadata, quarters.begin(), quarters.end());
  CHECK(metadata == QuarterMetadata(Format::F143, 1));
  std::vector<float> values(4);
  convertFromDeviceType(QUARTER, metadata, quarters.data(), values);
  CHECK(values == std::vector<float>{-96, 0.25, 7, 3});
}

TEST_CASE("a variable keeps its metadata, and a copy of nothing leaves it") {
  TestGraph test;
  poplar::Graph& graph = test.graph;
  const Tensor source = graph.getVariable(constant_quarter(graph, 3, 2).getVarRegions()[0].var);
  const Tensor copy = graph.clone(source);
  const Sequence program{Copy(source, copy),
                         Copy(constant_quarter(graph, 1, 5).slice(0, 0), copy.slice(0, 0))};
  CHECK(widened(test, program, copy) == std::vector<float>{3});
}

TEST_CASE("constant metadata agrees with any that equals it") {
  TestGraph test;
  poplar::Graph& graph = test.graph;
  const Tensor source = concat(constant_quarter(graph, 3, 2), constant_quarter(graph, 5, 2));
  const Tensor copy = graph.clone(createConstantMetadataTensor(graph, Format::F143, 2), source);
  CHECK(widened(test, {Copy(source, copy)}, copy) == std::vector<float>{3, 5});

  graph.createHostWrite("copy", copy);
  graph.createHostRead("copy", copy);
  poplar::Engine engine = test.loaded({Sequence{}});
  std::array<std::uint8_t, 2> bits{0x40, 0x48};
  engine.writeTensor("copy", {Format::F143, 2}, bits.begin(), bits.end());
  bits = {};
  CHECK_THROWS_AS(engine.writeTensor("copy", {Format::F143, 1}, bits.begin(), bits.end()),
                  poplar::tensor_metadata_error);
  engine.readTensor("copy", bits.begin(), bits.end());
  CHECK(bits == std::array<std::uint8_t, 2>{0x40, 0x48});
}

TEST_CASE("a VectorList has the one metadata of its rows that are not empty") {
  const auto listed = [](int second_scale) {
    TestGraph test;
    const std::vector rows{test.variable(QUARTER, {0}, 0), constant_quarter(test.graph, 3, 2),
                           constant_quarter(test.graph, 5, second_scale)};
    const Tensor out = test.variable(FLOAT, {3}, 0);
    return test.result_of<float>(test.execute("WidenList", 2, {{"rows", rows}, {"last", 0}, {"out", out}}),
                                 out);
  };
  CHECK(listed(2) == std::vector<float>{3, 5, 0});
  CHECK_THROWS_AS(listed(1), poplar::tensor_metadata_error);
}

TEST_CASE("a program can make metadata from a scale") {
  TestGraph test;
  const Tensor scale = test.graph.addConstant(poplar::SIGNED_CHAR, {}, -3);
  test.graph.setTileMapping(scale, 2);
  Sequence program;
  const Tensor metadata = createVariableMetadataTensor(test.graph, Format::F143, scale, program);
  CHECK(test.result_of<std::uint8_t>(program, metadata)[0] == 0xbd);
}

TEST_CASE("poplar_test moves numbers and metadata to a tensor and back") {
  TestGraph test;
  const poplar::Target& target = test.graph.getTarget();
  const Tensor quarters = test.variable(QUARTER, {3}, 0);
  const Tensor floats = test.variable(FLOAT, {3}, 1);
  Sequence upload;
  Sequence download;
  poplar_test::HostMemoryMap map;
  const auto in =
      poplar_test::allocateHostMemoryForTensor(quarters, "in", test.graph, upload, boost::none, map);
  const auto out =
      poplar_test::allocateHostMemoryForTensor(floats, "out", test.graph, boost::none, download, map);
  poplar::Engine engine = test.loaded(
      {Sequence{upload, test.execute("WidenQuarters", 2, {{"rows", quarters.expand({0})}, {"out", floats}}),
                download}});
  poplar_test::attachStreams(engine, map);
  poplar_test::copy(target, std::vector{5.0, 9.0, -0.375}, QUARTER, QuarterMetadata(Format::F152, 4),
                    in.get());
  engine.run();
  std::vector<double> result(3);
  poplar_test::copy(target, FLOAT, out.get(),
                    boost::multi_array_ref<double, 1>(result.data(), boost::extents[3]));
  CHECK(result == std::vector{5.0, 8.0, -0.375});
}

}  // namespace
}  // namespace tilevm::test
