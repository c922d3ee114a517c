import { Pipeline } from './pipeline.js';

it('reports a sweep that hangs in one of its tasks, until the task ends', async () => {
  let endTask;
  let task;
  const taskBegan = new Promise((began) => {
    task = { sweep: () => new Promise((resolve) => began((endTask = resolve))) };
  });
  const pipeline = new Pipeline({}, { isUp: true, refusedJobs: {} }, { check: async () => {} }, [task]);
  pipeline.steps = [{ sweep: async () => {}, worker: { isRunning: () => true }, failures: {} }];

  const sweeping = pipeline.sweep();
  await taskBegan;
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 61_000);
  onTestFinished(() => clock.mockRestore());
  expect(pipeline.problem).toBe('The search for waiting work has hung for a minute.');

  endTask();
  await sweeping;
  expect(pipeline.problem).toBeUndefined();
});
