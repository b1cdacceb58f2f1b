symbol,grid_blocks,block_size,dynamic_smem,launches,total_ns,registers,gpu
"void ns::k<(bool)1, const float *, void run<(int)2>(int)::[lambda(int) (instance 1)]>(T2, T3...)",8,256,0,2,100,32,H100
"<unnamed>::wrap<cute::tuple<cute::C<128>, cute::C<64>>, Traits<64, 128, cutlass::half_t>, cutlass::Epilogue<cutlass::Add<float>, true>, &op>()",1,32,16,1,7,,H100
