import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { deriveFrom, findSecretKey, lostSecretKey } from '#platform/config';
import { Deployment } from '#platform/http';

const CIPHER = 'aes-256-gcm';

/** Encrypts what is stored but must never be read from a dump. */
@Injectable()
export class Vault {
  private readonly secretKey: string;
  private readonly sealingKey: Buffer;

  constructor({ settings }: Deployment) {
    const secretKey = findSecretKey(settings);
    if (!secretKey) throw lostSecretKey(settings.dataDir, 'missing');
    this.secretKey = secretKey;
    this.sealingKey = this.derive('sealing', 32);
  }

  /** Derives a key for one purpose. Every server that shares the secret key gets the same bytes. */
  derive(purpose: string, length: number): Buffer {
    return deriveFrom(this.secretKey, purpose, length);
  }

  seal(text: string): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.sealingKey, nonce);
    const sealed = Buffer.concat([cipher.update(text, 'utf8'), cipher.final()]);
    return ['v1', ...[nonce, cipher.getAuthTag(), sealed].map((part) => part.toString('base64url'))].join('.');
  }

  /** Returns undefined when the text was sealed under another secret key. */
  open(sealed: string): string | undefined {
    const [, nonce = '', tag = '', text = ''] = sealed.split('.');
    try {
      const decipher = createDecipheriv(CIPHER, this.sealingKey, Buffer.from(nonce, 'base64url'));
      decipher.setAuthTag(Buffer.from(tag, 'base64url'));
      return Buffer.concat([decipher.update(text, 'base64url'), decipher.final()]).toString('utf8');
    } catch {
      return undefined;
    }
  }
}
