#pragma once

// A graph: variables, the vertices that compute on them, and the tiles on which both lie.

// Hosts written for Graphcore's headers count on getting the standard ones here.
#include <cmath>
#include <cstdio>
#include <functional>
#include <numeric>
#include <poplar/CodeletFileType.hpp>
#include <poplar/Device.hpp>
#include <poplar/FunctionBufferMappingType.hpp>
#include <poplar/PerfEstimateFunc.hpp>
#include <poplar/Program.hpp>
#include <poplar/SerializationFormat.hpp>
#include <poplar/TensorCloneMethod.hpp>
#include <poplar/TensorRearranger.hpp>
#include <poplar/VariableMappingMethod.hpp>
#include <set>
#include <sstream>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
// Up to GCC 10, the containers' headers bring this one with them.
#if __cplusplus >= 201703L
#include <optional>
#endif

namespace poplar {

struct replication_factor {
  explicit replication_factor(unsigned factor) : value(factor) {}
  unsigned value;
};

class Graph {
  template <class T>
  using IfNumber = typename std::enable_if<TypeTraits::isSimpleType<T>(), bool>::type;
  using Shape = ArrayRef<std::size_t>;

 public:
  // For each tile, the intervals of a flattened tensor that lie on it.
  using TileToTensorMapping = std::vector<std::vector<Interval>>;
  using HostFunctionArgument = std::tuple<Type, std::size_t>;

  Graph() = default;
  Graph(const Target& target, replication_factor replicas = replication_factor(1));
  Graph(const Device& device, replication_factor replicas = replication_factor(1))
      : Graph(device.getTarget(), replicas) {}
  Graph(Graph&&) = default;
  Graph& operator=(Graph&&) = default;

  const Target& getTarget() const;

  // Virtual graphs add to the same graph, but see only some of its tiles, which they number from 0.

  Graph createVirtualGraph(unsigned tilesPerIPU);
  Graph createVirtualGraph(unsigned lowerTile, unsigned upperTile);
  Graph createVirtualGraph(const std::vector<unsigned>& tilesOfEachIPU);
  Graph getTopLevelGraph();
  unsigned convertTileToTopLevelGraphTile(unsigned tile) const;
  unsigned convertTopLevelGraphTileToTile(unsigned tile) const;
  // A physical tile's number is what the tile itself reads from $TILE_ID.
  unsigned convertVirtualTileToPhysicalTile(unsigned tile) const;
  unsigned convertPhysicalTileToVirtualTile(unsigned ipu, unsigned tile) const;
  unsigned convertPhysicalTileToVirtualTile(unsigned tile) const {
    return convertPhysicalTileToVirtualTile(0, tile);
  }

  unsigned getReplicationFactor() const { return 1; }
  Tensor addReplicationIndexConstant(const DebugContext& context = {}) {
    return addConstant(UNSIGNED_INT, {}, 0U, context);
  }

  // Codelets. A source is compiled at once, by popc. The result is false if the graph had the code already.

  bool addCodelets(StringRef path, CodeletFileType type = CodeletFileType::Auto, StringRef compileFlags = "",
                   StringRef targetName = "");
  bool addCodelets(StringRef path, StringRef compileFlags) {
    return addCodelets(path, CodeletFileType::Auto, compileFlags);
  }
  // Compiler errors go to `errors` as well as into the exception.
  bool addCodelets(StringRef path, CodeletFileType type, StringRef compileFlags, std::ostream& errors,
                   StringRef targetName = "") {
    try {
      return addCodelets(path, type, compileFlags, targetName);
    } catch (const graph_program_compilation_error& error) {
      errors << error.what();
      throw;
    }
  }
  template <class Paths, typename std::enable_if<std::is_same<typename Paths::value_type, std::string>::value,
                                                 bool>::type = true>
  void addCodelets(const Paths& paths, StringRef compileFlags = "", StringRef targetName = "") {
    for (const std::string& path : paths) addCodelets(path, CodeletFileType::Auto, compileFlags, targetName);
  }
  void addCodelets(std::initializer_list<std::string> paths, StringRef compileFlags = "",
                   StringRef targetName = "") {
    addCodelets(ArrayRef<std::string>(paths), compileFlags, targetName);
  }
  void addCodelets(std::stringstream& source, StringRef compileFlags = "",
                   CodeletFileType type = CodeletFileType::CppSource, StringRef targetName = "") {
    addCodeletText(source.str(), type, compileFlags, targetName);
  }
  void addCodelets(std::stringstream& source, StringRef compileFlags, std::ostream& errors,
                   CodeletFileType type = CodeletFileType::CppSource, StringRef targetName = "") {
    try {
      addCodelets(source, compileFlags, type, targetName);
    } catch (const graph_program_compilation_error& error) {
      errors << error.what();
      throw;
    }
  }
  bool hasCodelet(StringRef vertexType) const;

  // Variables and constants. Only QUARTER uses the metadata, and gets a new variable for it if there is none.

  Tensor addVariable(const Type& type, const Tensor& metadata, Shape shape, VariableMappingMethod method,
                     const DebugContext& context = {});
  Tensor addVariable(const Type& type, const Tensor& metadata, Shape shape,
                     const DebugContext& context = {}) {
    return addVariable(type, metadata, shape, VariableMappingMethod::NONE, context);
  }
  Tensor addVariable(const Type& type, Shape shape, VariableMappingMethod method,
                     const DebugContext& context = {}) {
    return addVariable(type, Tensor(), shape, method, context);
  }
  Tensor addVariable(const Type& type, Shape shape, const DebugContext& context = {}) {
    return addVariable(type, Tensor(), shape, context);
  }

  // With `broadcast`, every element is the same one, which has the first value.
  Tensor addConstant(const Type& type, const Tensor& metadata, Shape shape, const void* values,
                     const TypeTraits& traits, bool broadcast, const DebugContext& context = {});
  Tensor addConstant(const Type& type, Shape shape, const void* values, const TypeTraits& traits,
                     bool broadcast, const DebugContext& context = {}) {
    return addConstant(type, Tensor(), shape, values, traits, broadcast, context);
  }
  template <class T, IfNumber<T> = true>
  Tensor addConstant(const Type& type, Shape shape, T value, const DebugContext& context = {}) {
    return addConstant(type, shape, &value, TypeTraits::make<T>(), true, context);
  }
  template <class T, IfNumber<T> = true>
  Tensor addConstant(const Type& type, Shape shape, const T* values, const DebugContext& context = {}) {
    return addConstant(type, shape, values, TypeTraits::make<T>(), false, context);
  }
  template <class T>
  Tensor addConstant(const Type& type, Shape shape, ArrayRef<T> values, const DebugContext& context = {}) {
    requireValues(shape, values.size(), context);
    return addConstant(type, shape, values.data(), context);
  }
  template <class T, class Allocator>
  Tensor addConstant(const Type& type, Shape shape, const std::vector<T, Allocator>& values,
                     const DebugContext& context = {}) {
    return addConstant(type, shape, ArrayRef<T>(values), context);
  }
  template <class T, IfNumber<T> = true>
  Tensor addConstant(const Type& type, const Tensor& metadata, Shape shape, T value,
                     const DebugContext& context = {}) {
    return addConstant(type, metadata, shape, &value, TypeTraits::make<T>(), true, context);
  }
  template <class T, IfNumber<T> = true>
  Tensor addConstant(const Type& type, const Tensor& metadata, Shape shape, const T* values,
                     const DebugContext& context = {}) {
    return addConstant(type, metadata, shape, values, TypeTraits::make<T>(), false, context);
  }
  template <class T>
  Tensor addConstant(const Type& type, const Tensor& metadata, Shape shape, ArrayRef<T> values,
                     const DebugContext& context = {}) {
    requireValues(shape, values.size(), context);
    return addConstant(type, metadata, shape, values.data(), context);
  }
  Tensor addConstantHalf(const Type& type, Shape shape, std::uint16_t bits,
                         const DebugContext& context = {}) {
    return addConstant(type, shape, &bits, TypeTraits::makeHalf(), true, context);
  }
  Tensor addConstantHalf(const Type& type, Shape shape, const std::uint16_t* bits,
                         const DebugContext& context = {}) {
    return addConstant(type, shape, bits, TypeTraits::makeHalf(), false, context);
  }

  // The result has one more dimension than `tensor`, of size `count`, before the others.
  Tensor cloneN(
      const Type& type, const Tensor& metadata, const Tensor& tensor, std::size_t count,
      const DebugContext& context = {},
      TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES,
      TensorCloneDuplicationMethod duplication = TensorCloneDuplicationMethod::DUPLICATE_BY_OUTER_DIMENSION);
  Tensor cloneN(
      const Type& type, const Tensor& tensor, std::size_t count, const DebugContext& context = {},
      TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES,
      TensorCloneDuplicationMethod duplication = TensorCloneDuplicationMethod::DUPLICATE_BY_OUTER_DIMENSION) {
    return cloneN(type, Tensor(), tensor, count, context, method, duplication);
  }
  Tensor cloneN(
      const Tensor& tensor, std::size_t count, const DebugContext& context = {},
      TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES,
      TensorCloneDuplicationMethod duplication = TensorCloneDuplicationMethod::DUPLICATE_BY_OUTER_DIMENSION) {
    return cloneN(tensor.elementType(), tensor, count, context, method, duplication);
  }
  Tensor cloneN(
      const Tensor& metadata, const Tensor& tensor, std::size_t count, const DebugContext& context = {},
      TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES,
      TensorCloneDuplicationMethod duplication = TensorCloneDuplicationMethod::DUPLICATE_BY_OUTER_DIMENSION) {
    return cloneN(tensor.elementType(), metadata, tensor, count, context, method, duplication);
  }
  Tensor clone(const Type& type, const Tensor& tensor, const DebugContext& context = {},
               TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES) {
    return cloneN(type, tensor, 1, context, method)[0];
  }
  Tensor clone(const Tensor& tensor, const DebugContext& context = {},
               TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES) {
    return clone(tensor.elementType(), tensor, context, method);
  }
  Tensor clone(const Type& type, const Tensor& metadata, const Tensor& tensor,
               const DebugContext& context = {},
               TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES) {
    return cloneN(type, metadata, tensor, 1, context, method)[0];
  }
  Tensor clone(const Tensor& metadata, const Tensor& tensor, const DebugContext& context = {},
               TensorCloneMethod method = TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES) {
    return clone(tensor.elementType(), metadata, tensor, context, method);
  }

  Tensor getVariable(VariableRef variable) const;
  bool isConstant(VariableRef variable) const;

  // Values at load, for a tensor or a vertex's field. One value serves all of a tensor's elements.

  template <class T, IfNumber<T> = true>
  void setInitialValue(const Tensor& tensor, T value) {
    setValues(tensor, &value, 1, TypeTraits::make<T>());
  }
  template <class T>
  void setInitialValue(const Tensor& tensor, ArrayRef<T> values) {
    setValues(tensor, values.data(), values.size(), TypeTraits::make<T>());
  }
  template <class T, IfNumber<T> = true>
  void setInitialValue(FieldRef field, T value) {
    setValues(field, &value, 1, TypeTraits::make<T>());
  }
  template <class T>
  void setInitialValue(FieldRef field, ArrayRef<T> values) {
    setValues(field, values.data(), values.size(), TypeTraits::make<T>());
  }
  template <class T, class Allocator, class Place>
  void setInitialValue(const Place& place, const std::vector<T, Allocator>& values) {
    setInitialValue(place, ArrayRef<T>(values));
  }
  template <class Place>
  void setInitialValueHalf(const Place& place, ArrayRef<std::uint16_t> bits) {
    setValues(place, bits.data(), bits.size(), TypeTraits::makeHalf());
  }
  template <class Place>
  void setInitialValueHalf(const Place& place, std::uint16_t bits) {
    setValues(place, &bits, 1, TypeTraits::makeHalf());
  }

  // Tile mappings.

  void setTileMapping(VertexRef vertex, unsigned tile);
  void setTileMapping(const Tensor& tensor, unsigned tile);
  void setTileMapping(const Tensor& tensor, const TileToTensorMapping& mapping);
  TileToTensorMapping getTileMapping(const Tensor& tensor, bool requireComplete = true,
                                     bool allowExternal = false) const;
  TileToTensorMapping getTileMapping(const Tensor& tensor, bool* isComplete,
                                     bool allowExternal = false) const;

  // Groups the parts of `regions`, which index the flattened tensor, into lists that are contiguous in
  // memory. For each interval of the result in turn, `aliases` gets the index at which the same elements
  // first appear.
  std::vector<std::vector<Interval>> getSortedContiguousRegions(
      const Tensor& tensor, ArrayRef<Interval> regions, bool removeAliasedIntervals = false,
      std::vector<std::size_t>* aliases = nullptr) const;
  // Puts a flat tensor's elements in their order in memory, and moves those of the others alike.
  void reorderToSimplify(Tensor* tensor, ArrayRef<Tensor*> others, bool requireSimplestOrder = true) const;
  // The same permutation, to keep.
  TensorRearranger getSimplifyingRearranger(const Tensor& tensor) const;
  // Cuts each dimension along which the tensor only repeats itself down to size 1.
  Tensor findUnbroadcastTensor(const Tensor& tensor) const;

  // Vertices.

  // A field's name, and a tensor, some tensors or a number for it.
  class ConnectionDesc {
   public:
    ConnectionDesc(StringRef field, Tensor tensor)
        : field_(field), apply_([tensor](Graph& graph, FieldRef place) { graph.connect(place, tensor); }) {}
    ConnectionDesc(StringRef field, ArrayRef<Tensor> list) : field_(field) {
      const std::vector<Tensor> tensors = list.cloneAsVector();
      apply_ = [tensors](Graph& graph, FieldRef place) { graph.connect(place, tensors); };
    }
    template <class T, IfNumber<T> = true>
    ConnectionDesc(StringRef field, T value)
        : field_(field), apply_([value](Graph& graph, FieldRef place) { graph.connect(place, value); }) {}

   private:
    friend class Graph;
    std::string field_;
    std::function<void(Graph&, FieldRef)> apply_;
  };

  ComputeSet addComputeSet(const DebugContext& context = {});
  VertexRef addVertex(ComputeSet computeSet, StringRef vertexType, ArrayRef<ConnectionDesc> connections = {});
  std::size_t getNumVertices() const;

  void connect(FieldRef field, const Tensor& tensor);
  void connect(FieldRef field, ArrayRef<Tensor> tensors);
  // Connects a new constant, which goes to the vertex's tile.
  template <class T, IfNumber<T> = true>
  void connect(FieldRef field, T value) {
    connectValue(field, &value, TypeTraits::make<T>());
  }
  void setFieldSize(FieldRef field, std::size_t size);
  std::size_t getFieldSize(FieldRef field) const { return FieldData(field).size(); }

  std::size_t getMaxFieldDim(StringRef vertexType, StringRef field, unsigned dimension) const;
  double getMaxVertexFieldValue(StringRef vertexType, StringRef field) const {
    return getMaxVertexFieldValueAs<double>(vertexType, field);
  }
  template <class T>
  T getMaxVertexFieldValueAs(StringRef vertexType, StringRef field) const {
    return getTarget().getTypeLimitsMaxAs<T>(getFieldType(vertexType, field));
  }

  void setPerfEstimate(const VertexRef& vertex, const VertexPerfEstimate& estimate);
  void setPerfEstimate(const VertexRef& vertex, std::uint64_t cycles, std::uint64_t flops = 0) {
    setPerfEstimate(vertex, VertexPerfEstimate(cycles, flops));
  }
  // The name in releases before 2.0.
  void setCycleEstimate(const VertexRef& vertex, std::uint64_t cycles) { setPerfEstimate(vertex, cycles); }
  void registerPerfEstimator(StringRef vertexType, PerfEstimateFunc estimator);
  VertexPerfEstimate getPerfEstimate(const VertexRef& vertex) const;

  // Functions, and the ways to and from the host. The flags and options only steer Graphcore's optimiser.

  Function addFunction(const program::Program& body);
  FunctionBuffer addFunctionBuffer(const Function& function, FunctionBufferMappingType) {
    return FunctionBuffer(function.getId());
  }
  HostFunction addHostFunction(StringRef handle, ArrayRef<HostFunctionArgument> inputs,
                               ArrayRef<HostFunctionArgument> outputs);
  void createHostWrite(StringRef handle, const Tensor& tensor, bool rearrangeOnHost = false);
  void createHostRead(StringRef handle, const Tensor& tensor, bool rearrangeOnHost = false);
  DataStream addHostToDeviceFIFO(StringRef handle, const Type& type, std::size_t numElements,
                                 ReplicatedStreamMode mode = ReplicatedStreamMode::REPLICATE,
                                 const OptionFlags& options = {});
  DataStream addDeviceToHostFIFO(StringRef handle, const Type& type, std::size_t numElements,
                                 const OptionFlags& options = {});
  RemoteBuffer addRemoteBuffer(StringRef handle, const Type& type, std::size_t numElements,
                               std::size_t repeats = 1, bool rearrangeOnHost = false,
                               bool optimiseMemory = false);

  // Lists the variables, compute sets and programs in a layout of tilevm's own, as JSON or else as CBOR.
  void serialize(std::ostream& out, ArrayRef<program::Program> programs, SerializationFormat format) const {
    out << getSerialized(programs, format);
  }
  void serialize(std::ostream& out, SerializationFormat format) const { serialize(out, {}, format); }
  void serializeTensors(std::ostream&, ArrayRef<Tensor>, SerializationFormat) const {
    throwNotImplemented("Graph::serializeTensors");
  }
  std::vector<Tensor> deserializeTensors(std::istream&, SerializationFormat) {
    throwNotImplemented("Graph::deserializeTensors");
  }
  // Draws all of the graph's compute sets and variables, in Graphviz's language.
  void outputComputeGraph(std::ostream& out, ArrayRef<program::Program> = {}) const {
    out << getComputeGraph();
  }
  void outputVertexGraph(std::ostream&, ArrayRef<program::Program> = {}) const {
    throwNotImplemented("Graph::outputVertexGraph");
  }

  // For the library. Throws if the graph was made by the default constructor, or has been moved from.
  const core::GraphScope& scope() const;

 private:
  Graph withTiles(std::vector<unsigned> tiles, unsigned numIPUs) const;
  std::string getComputeGraph() const;
  std::string getSerialized(ArrayRef<program::Program> programs, SerializationFormat format) const;
  void addCodeletText(const std::string& source, CodeletFileType type, StringRef compileFlags,
                      StringRef targetName);
  void requireValues(Shape shape, std::size_t count, const DebugContext& context) const;
  void setValues(const Tensor& tensor, const void* values, std::size_t count, const TypeTraits& traits);
  void setValues(FieldRef field, const void* values, std::size_t count, const TypeTraits& traits);
  void connectValue(FieldRef field, const void* value, const TypeTraits& traits);
  Type getFieldType(StringRef vertexType, StringRef field) const;

  std::shared_ptr<const core::GraphScope> scope_;
};

}  // namespace poplar
