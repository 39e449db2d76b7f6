// Saving compiled graphs, and loading them again.

#include "model.hpp"

namespace tilevm::test {
namespace {

using namespace poplar::program;

std::string saved(const poplar::Executable& executable) {
  std::ostringstream file;
  executable.serialize(file);
  return file.str();
}

std::string refusal_of(const std::string& file) {
  return message_of<poplar::file_load_error>(
      [&] { poplar::Executable::deserialize(std::istringstream(file)); });
}

// Reverses two numbers from a stream, halves the first three times and the second twice, and shows the
// result in every way that a host can see.
poplar::Executable halver() {
  using poplar::FLOAT;
  TestGraph test(4, 2);
  poplar::Graph& graph = test.graph;
  const poplar::Tensor pair = test.variable(FLOAT, {2}, 1, "pair");
  const poplar::Tensor choice = test.variable(poplar::INT, {}, 6);
  graph.setInitialValue(choice, -5);
  graph.createHostRead("pair", pair);
  const auto halve = [&](unsigned index) {
    return test.execute("Divide", 5, {{"value", pair[index]}, {"divisor", 2}});
  };
  const Sequence work{Copy(graph.addHostToDeviceFIFO("in", FLOAT, 2), pair.reverse(0)),
                      Repeat(3, Call(graph.addFunction(halve(0)))),
                      Switch(choice, {{4, Abort()}, {-5, Repeat(2, halve(1))}}),
                      Copy(pair, graph.addRemoteBuffer("far", FLOAT, 2)),
                      Call(graph.addHostFunction("look", {{FLOAT, 2}}, {}), {pair}, {}),
                      PrintTensor("pair", pair, poplar::PrintTensorFmt::disableFormatting())};
  return compileGraph(graph, {Abort("not this one"), work}, {{"prng.seed", "7"}});
}

// Returns the profile.
std::string check_halver(poplar::Engine& engine) {
  std::vector<float> in{12, 40};
  std::vector<float> seen;
  std::ostringstream text;
  engine.load(TestGraph(4, 2).device);
  engine.connectStream("in", in.data());
  engine.connectHostFunction("look", 0, [&](poplar::ArrayRef<const void*> inputs, poplar::ArrayRef<void*>) {
    seen.assign(static_cast<const float*>(inputs[0]), static_cast<const float*>(inputs[0]) + 2);
  });
  engine.setPrintTensorStream(text);
  engine.run(1);
  const std::vector<float> expected{5, 3};
  CHECK(seen == expected);
  std::vector<float> out(2);
  engine.readTensor("pair", out.data());
  CHECK(out == expected);
  engine.copyFromRemoteBuffer("far", in.data(), 0);
  CHECK(in == expected);
  CHECK_CONTAINS(text.str(), "pair: {5");
  CHECK_CONTAINS(message_of<poplar::application_runtime_error>([&] { engine.run(0); }), "not this one");
  CHECK(engine.getEngineOptions().at("prng.seed") == "7");
  engine.printProfileSummary(text);
  return text.str();
}

TEST_CASE("a saved executable runs without its graph, in the same cycles") {
  poplar::Engine original(halver());
  std::stringstream file;
  original.serializeExecutable(file);
  const std::string bytes = file.str();
  file << "the host's own data";

  poplar::Executable executable = poplar::Executable::deserialize(file);
  std::string rest;
  std::getline(file, rest);
  CHECK(rest == "the host's own data");
  CHECK(saved(executable).size() == bytes.size());
  poplar::Engine loaded(std::move(executable));
  CHECK(check_halver(loaded) == check_halver(original));
}

TEST_CASE("a saved executable keeps its chip, and needs no vertices") {
  for (const char* system : {"ipu1", "ipu2", "ipu21", "Bow-Pod16"}) {
    const poplar::Target target = poplar::Target::createIPUTarget(1, 2, system);
    poplar::Graph graph(target);
    const poplar::Tensor number = graph.addConstant(poplar::INT, {}, 9);
    graph.setTileMapping(number, 1);
    graph.createHostRead("number", number);
    poplar::Engine engine(
        poplar::Executable::deserialize(std::istringstream(saved(compileGraph(graph, {Sequence()})))));
    engine.load(poplar::Device::createSimulatorDevice(target));
    int value = 0;
    engine.readTensor("number", &value);
    CHECK(value == 9);
    CHECK(engine.getGraphProfile()["target"]["clockFrequency"].asDouble() == target.getTileClockFrequency());
  }
}

TEST_CASE("a file that is no whole executable is refused") {
  const std::string file = saved(halver());
  CHECK_CONTAINS(refusal_of(""), "the file is missing or too short");
  CHECK_CONTAINS(refusal_of(std::string(100, 'x')), "not an Executable from this release");
  CHECK_CONTAINS(refusal_of(file.substr(0, file.size() - 1)), "damaged or cut short");
  // The first of these is the top byte of the size.
  for (const std::size_t place : {file.find('\n') + 8, file.size() / 2}) {
    std::string damaged = file;
    damaged[place] ^= 0x40;
    CHECK_CONTAINS(refusal_of(damaged), "damaged or cut short");
  }
  CHECK_CONTAINS(message_of<poplar::poplar_error>([] { saved({}); }), "this Executable is empty");
}

}  // namespace
}  // namespace tilevm::test
