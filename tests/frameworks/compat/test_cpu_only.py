"""`--cpu`, with the real torch."""

from tests.compat.programs import RUN, run_program

ENVIRONMENTS = ["programs"]

TRAINING = """
    import sys, torch
    device = sys.argv[1]
    torch.manual_seed(0)
    model = torch.nn.TransformerEncoderLayer(4, 2, 8).to(device)
    optimizer = torch.optim.Adam(model.parameters())
    for step in range(3):
        loss = model(torch.randn(3, 2, 4, device=device))[..., 0].square().mean()
        loss.backward()
        optimizer.step()
        print(loss.item(), torch.cuda.is_available(), torch.cuda.device_count())
"""


def test_training_gives_what_it_gives_when_it_asks_for_the_cpu(tmp_path):
    expected = run_program(tmp_path, TRAINING, "cpu", launcher=())
    found = run_program(tmp_path, TRAINING, "cuda:1", launcher=[*RUN, "--cpu"])
    assert (found.stdout, found.stderr) == (expected.stdout, expected.stderr)


def test_every_way_to_cuda_leads_to_the_cpu(tmp_path):
    program = """
        import io, multiprocessing, torch, vocabbridge
        from concurrent.futures import ThreadPoolExecutor
        from unittest import mock

        def in_worker():
            return torch.ones(1, device="cuda").cuda().tolist()

        def from_gpu(is_zip, **options):
            file = io.BytesIO()
            with mock.patch("torch.serialization.location_tag", return_value="cuda:3"):
                torch.save(x, file, _use_new_zipfile_serialization=is_zip)
            assert b"cuda:3" in file.getvalue()
            return torch.load(io.BytesIO(file.getvalue()), **options)

        if __name__ == "__main__":
            made_before = torch.device("cuda")
            vocabbridge.compat.install(cpu=True)
            x = torch.ones(1)
            torch.cuda.set_device(1)
            torch.set_default_tensor_type("torch.cuda.FloatTensor")
            with torch.cuda.device(0), ThreadPoolExecutor() as pool:
                in_thread = pool.submit(torch.ones, 1, device="cuda").result()
            torch.cuda.synchronize(torch.cuda.current_device())
            tensors = [
                x.cuda(), x.cuda(1, non_blocking=True), x.pin_memory(), in_thread,
                x.to("cuda"), x.to(0), x.to(made_before, torch.int8), x.to(device="cuda:1"),
                x.to(torch.device("cuda", 1)), x.to(torch.device(0)), x.to(torch.float64),
                torch.tensor([1], device=0), torch.ones(1, device=-1), x.new_ones(1, device="cuda"),
                torch.cuda.LongTensor([1]), x.type(torch.cuda.ByteTensor),
                x.type("torch.cuda.DoubleTensor"),
                torch.nn.LayerNorm(1).cuda().weight, torch.nn.LayerNorm(1).to(0).weight,
                torch.nn.LayerNorm(1, device="cuda").weight,
                torch.nn.DataParallel(torch.nn.Identity(), device_ids=[0, 1])(x),
                from_gpu(True), from_gpu(False), from_gpu(True, map_location="cuda:0"),
                from_gpu(True, map_location=lambda storage, _: storage.cuda(0)),
                torch.jit.trace(lambda x: x * torch.ones(1, device="cuda"), x)(x),
            ]
            for number, tensor in enumerate(tensors):
                assert (tensor.device.type, tensor.tolist()) == ("cpu", [1]), number
            assert torch.cuda.LongTensor([1]).dtype == torch.int64 and x.to("meta").is_meta
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(in_worker))
    """
    assert run_program(tmp_path, program, launcher=()).stdout == "[1.0]\n"
