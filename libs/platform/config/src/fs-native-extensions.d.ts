// Version 1.5 ships no types. 1.6 does, but crashes Node 20 as it loads.
declare module 'fs-native-extensions' {
  export function tryLock(descriptor: number, options?: { shared: boolean }): boolean;
}
