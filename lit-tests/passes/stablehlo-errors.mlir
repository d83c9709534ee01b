// RUN: qopt %s --qv-scatter-to-slice --split-input-file --verify-diagnostics

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{is not supported}}
  %0 = "stablehlo.fft"(%x) : (tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{of 'lapack_dgetrf' is not supported}}
  %0 = "stablehlo.custom_call"(%x) <{call_target_name = "lapack_dgetrf"}>
      : (tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{takes 2 operands}}
  %0 = "stablehlo.add"(%x) : (tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{must have 1 operand}}
  %0 = "stablehlo.reshape"(%x, %x) : (tensor<3x4xf64>, tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%s: tensor<f64>) {
  // expected-error @below {{works on tensors of rank 0 to 64}}
  %0 = "stablehlo.sine"(%s) : (tensor<f64>) -> f64
  return
}

// -----

func.func @f(%s: tensor<f64>) {
  // expected-error @below {{works on integers of up to 64 bits}}
  %0 = "stablehlo.convert"(%s) : (tensor<f64>) -> tensor<i128>
  return
}

// -----

func.func @f() {
  // expected-error @below {{has a tensor of over 2^60 elements}}
  %0 = "stablehlo.iota"() <{iota_dimension = 0}>
      : () -> tensor<4294967296x4294967296xi8>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{is supported only on static shapes}}
  %0 = "stablehlo.reshape"(%x) : (tensor<3x4xf64>) -> tensor<?xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %s: tensor<f64>) {
  // expected-error @below {{needs operand 1 in the shape of its result}}
  %0 = "stablehlo.add"(%x, %s) : (tensor<3x4xf64>, tensor<f64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%s: tensor<f64>, %i: tensor<i32>) {
  // expected-error @below {{needs operands of one element type}}
  %0 = "stablehlo.add"(%i, %s) : (tensor<i32>, tensor<f64>) -> tensor<f64>
  return
}

// -----

func.func @f(%i: tensor<i32>) {
  // expected-error @below {{is not defined on signed integers}}
  %0 = "stablehlo.sine"(%i) : (tensor<i32>) -> tensor<i32>
  return
}

// -----

func.func @f(%s: tensor<f64>) {
  // expected-error @below {{has the wrong element type in its result}}
  %0 = "stablehlo.negate"(%s) : (tensor<f64>) -> tensor<i32>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %i: tensor<i32>) {
  // expected-error @below {{needs a condition of i1}}
  %0 = "stablehlo.select"(%i, %x, %x) : (tensor<i32>, tensor<3x4xf64>, tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%s: tensor<f64>) {
  // expected-error @below {{needs a 'comparison_direction'}}
  %0 = "stablehlo.compare"(%s, %s) : (tensor<f64>, tensor<f64>) -> tensor<i1>
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs a dense 'value' of its result's type}}
  %0 = "stablehlo.constant"() <{value = dense<1> : tensor<i32>}>
      : () -> tensor<f64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{must keep the number of elements}}
  %0 = "stablehlo.reshape"(%x) : (tensor<3x4xf64>) -> tensor<f64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{'permutation' names axis 0 twice}}
  %0 = "stablehlo.transpose"(%x) <{permutation = array<i64: 0, 0>}>
      : (tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{gives tensor<4x3xf64>, which is not the type of result 0}}
  %0 = "stablehlo.transpose"(%x) <{permutation = array<i64: 1, 0>}>
      : (tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{cannot stretch axis 0}}
  %0 = "stablehlo.broadcast_in_dim"(%x) <{broadcast_dimensions = array<i64: 0, 1>}>
      : (tensor<3x4xf64>) -> tensor<6x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{needs 0 <= start <= limit <= extent on axis 1}}
  %0 = "stablehlo.slice"(%x) <{start_indices = array<i64: 0, 0>, limit_indices = array<i64: 3, 5>}>
      : (tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %i: tensor<i32>) {
  // expected-error @below {{has a window that does not fit axis 0}}
  %0 = "stablehlo.dynamic_slice"(%x, %i, %i) <{slice_sizes = array<i64: 4, 4>}>
      : (tensor<3x4xf64>, tensor<i32>, tensor<i32>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %i: tensor<i32>) {
  // expected-error @below {{needs a start and a size for each axis}}
  %0 = "stablehlo.dynamic_update_slice"(%x, %x, %i) : (tensor<3x4xf64>, tensor<3x4xf64>, tensor<i32>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %s: tensor<f64>) {
  // expected-error @below {{needs operands that differ only along 'dimension'}}
  %0 = "stablehlo.concatenate"(%x, %s) <{dimension = 0}>
      : (tensor<3x4xf64>, tensor<f64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %s: tensor<f64>) {
  // expected-error @below {{needs 2 entries in 'edge_padding_low'}}
  %0 = "stablehlo.pad"(%x, %s) <{edge_padding_low = array<i64: 1>}>
      : (tensor<3x4xf64>, tensor<f64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%i: tensor<i32>) {
  // expected-error @below {{needs a last axis that holds 64 bits}}
  %0 = "stablehlo.bitcast_convert"(%i) : (tensor<i32>) -> tensor<f64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %i: tensor<i32>) {
  // expected-error @below {{cannot read 'dimension_numbers' at}}
  %0 = "stablehlo.gather"(%x, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [x]>}>
      : (tensor<3x4xf64>, tensor<i32>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{needs axes of the same extents}}
  %0 = "stablehlo.dot_general"(%x, %x) <{dot_dimension_numbers = #stablehlo.dot<
      lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [1]>}>
      : (tensor<3x4xf64>, tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{needs 'dimension_numbers' like}}
  %0 = "stablehlo.convolution"(%x, %x) <{dimension_numbers = #stablehlo.conv<[b, b]x[o, i]->[b, f]>}>
      : (tensor<3x4xf64>, tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%i: tensor<i32>) {
  // expected-error @below {{needs a branch}}
  %0 = "stablehlo.case"(%i) : (tensor<i32>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>) {
  // expected-error @below {{must end a region of a StableHLO op}}
  %0 = "stablehlo.return"(%x) : (tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %s: tensor<f64>) {
  // expected-error @below {{must end region 0 by returning 1 value}}
  %0 = "stablehlo.reduce"(%x, %s) <{dimensions = array<i64: 0, 1>}> ({
  ^bb0(%a: tensor<f64>, %b: tensor<f64>):
    "stablehlo.return"() : () -> ()
  }) : (tensor<3x4xf64>, tensor<f64>) -> tensor<f64>
  return
}

// -----

func.func @f(%s: tensor<f64>) {
  // expected-error @below {{returns the wrong type as value 0 of region 0}}
  %0 = "stablehlo.while"(%s) ({
  ^bb0(%a: tensor<f64>):
    "stablehlo.return"(%a) : (tensor<f64>) -> ()
  }, {}) : (tensor<f64>) -> tensor<f64>
  return
}
