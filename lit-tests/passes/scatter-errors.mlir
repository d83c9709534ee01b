// RUN: qopt %s --qv-scatter-to-slice --split-input-file --verify-diagnostics

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{a scatter takes N inputs, the indices and N updates}}
  "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> ()
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<*xf64>) {
  // expected-error @below {{operand 2 must be a tensor of rank 0 to 64}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<*xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xf32>, %u: tensor<4xf64>) {
  // expected-error @below {{the indices must be integers}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xf32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf32>) {
  // expected-error @below {{update 0 must have the element type of its input}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf32>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{result 0 must have the type of its input}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<4x3xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{a scatter needs 'scatter_dimension_numbers}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{cannot read 'scatter_dimension_numbers' at 'window = [0]>'}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      window = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{'update_window_dims' names axis 1 of a tensor of rank 1}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{'inserted_window_dims' names axis 0 twice}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0, 0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{'inserted_window_dims' must ascend}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [1, 0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{'inserted_window_dims' and 'input_batching_dims' both name axis 0}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], input_batching_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{'index_vector_dim' must be from 0 to the indices' rank, 1}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      index_vector_dim = 2>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<2xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{an index vector must have the static length of}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<2xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<3x1xi32>, %u: tensor<3xf64>) {
  // expected-error @below {{must have one length}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [1], input_batching_dims = [0], scatter_dims_to_operand_dims = [1],
      index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<3x1xi32>, tensor<3xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4x5xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{the input has rank 3, but there are 2 window, inserted and batching axes}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4x5xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4x5xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4x1xf64>) {
  // expected-error @below {{the updates must have rank 1}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4x1xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<2x1xi32>, %u: tensor<3x4xf64>) {
  // expected-error @below {{axis 0 of the updates must be as long as axis 0 of the indices}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<2x1xi32>, tensor<3x4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<2x1xi32>, %u: tensor<2xf64>) {
  // expected-error @below {{batching axis 0 of the input must be as long as axis 0 of the indices}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [1], input_batching_dims = [0], scatter_dims_to_operand_dims = [1],
      index_vector_dim = 1, scatter_indices_batching_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<2x1xi32>, tensor<2xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<5xf64>) {
  // expected-error @below {{the window is longer than axis 1 of the input}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<5xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{a scatter must have a body of one block}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }, {}) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{must end by returning one value for each input}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    "stablehlo.return"() : () -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{must take two arguments for each input}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @below {{must take and return rank-0 tensors of input 0's element type}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f64>):
    "stablehlo.return"(%new) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

func.func @f(%x: tensor<3x4xf64>, %at: tensor<1xi32>, %u: tensor<4xf64>) {
  // expected-error @+4 {{operand 0 is used before it is defined}}
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    %c = "stablehlo.sine"(%c) : (tensor<f64>) -> tensor<f64>
    "stablehlo.return"(%c) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return
}

// -----

%at = arith.constant dense<9> : tensor<1xi32>
%u = tensor.empty() : tensor<4xf64>
// expected-error @below {{'stablehlo.scatter' must be inside a function}}
%r = "stablehlo.scatter"(%r, %at, %u) : (tensor<4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<4xf64>

// -----

func.func @f(%x: tensor<3xf64>, %y: tensor<4xf64>, %at: tensor<1xi32>) {
  // expected-error @below {{all inputs must have one shape, and so must all updates}}
  %r:2 = "stablehlo.scatter"(%x, %y, %at, %x, %x)
      : (tensor<3xf64>, tensor<4xf64>, tensor<1xi32>, tensor<3xf64>, tensor<3xf64>)
      -> (tensor<3xf64>, tensor<4xf64>)
  return
}
